package learn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
)

func (d *draft) writePopulation() {
	// A set with hardly any recovery keys, such as only its founder's, does not show how many people there are.
	each, counted := 1, d.people*mostDevicesEach >= d.devices && d.people > 1
	if counted {
		each = max(int(math.Round(float64(d.devices)/float64(d.people))), 1)
	}
	// Each of the scenario's people takes an entry of the access set, so rounding must not make too many of them.
	d.size = min(max(d.size, 2), fullWorkspace(mostDevicesEach))
	for d.size > fullWorkspace(each) {
		each++
	}
	d.say("\npopulation:")
	found := "measured: " + words.Count(d.devices) + " devices beside the recovery keys; GUESS: that all are connected at once"
	if d.workspaces == 1 {
		d.devices = d.size
	}
	if counted && d.people*each == d.devices {
		d.set(fmt.Sprintf("  people: %d", d.people), found)
	} else {
		d.set(fmt.Sprintf("  devices: %d", d.devices), found)
	}
	if counted {
		d.set(fmt.Sprintf("  devices_per_person: %d", each), "measured: "+words.Count(d.people)+" people have a recovery key")
	} else {
		d.set(fmt.Sprintf("  devices_per_person: %d", each), "GUESS: there are too few recovery keys to count people by")
	}
	if d.copies = math.Ceil(float64(d.devices) / float64(d.size)); d.workspaces == 1 {
		d.set("  one_workspace: yes", "measured")
	} else {
		d.set(fmt.Sprintf("  workspace_size: %d", d.size), fmt.Sprintf("measured: the median of %d workspaces; GUESS: that all are alike", d.workspaces))
	}
	d.writeChannels((d.size + each - 1) / each)
	if d.facts.ours > 0 {
		d.say(fmt.Sprintf("# Workspaces that wealdsim made are left out: %d.", d.facts.ours))
	}
	d.say("")
}

// fullWorkspace is the most devices that a workspace holds if each person has so many.
func fullWorkspace(each int) int {
	return scenarios.Scenario{Population: scenarios.Population{DevicesPerPerson: scenarios.Count(each)}}.FullWorkspace()
}

// tier is some channels of much the same size and traffic.
type tier struct {
	measured, open bool
	// first is the busiest, and the other figures are sums over them all.
	first                *group
	count, seats, stored float64
}

// tiers sorts the channels of workspaces that have so many people.
func (d *draft) tiers(people int) (tiers []tier) {
	for rank, g := range d.channels {
		t := tier{measured: g.people > 0, first: g}
		t.open = g.people*10 >= people*9 || (!t.measured && rank < (firstGroups-1)*d.workspaces)
		i := slices.IndexFunc(tiers, func(o tier) bool {
			alike := t.open || 2*min(o.first.people, g.people) >= max(o.first.people, g.people)
			return o.measured == t.measured && o.open == t.open && alike && o.first.stored() <= 3*g.stored()
		})
		if i < 0 {
			i, tiers = len(tiers), append(tiers, t)
		}
		tiers[i].count++
		tiers[i].seats += float64(cmp.Or(g.people, channelPeople))
		tiers[i].stored += g.stored()
	}
	return tiers
}

// writeChannels gives the busiest channels their seats first, since a device can be in only so many groups.
func (d *draft) writeChannels(people int) {
	d.groups = d.copies
	free, unseated, owed := mostGroupsEach*people, len(d.channels), 0.0
	for _, t := range d.tiers(people) {
		// Where the workspaces differ, a tier may have less than a whole channel in each.
		owed += t.count / d.copies
		count := min(int(math.Round(owed)), free/2)
		owed, unseated = owed-float64(count), unseated-int(t.count)
		if count <= 0 {
			continue
		}
		seats := people
		if !t.open {
			seats = int(math.Round(t.seats / t.count))
		}
		seats = max(min(seats, people, (free-2*unseated/int(d.copies))/count), 2)
		members, comment := fmt.Sprintf("size: %d", seats), "measured; GUESS: the size"
		if t.open && seats >= people {
			members, comment = "open: yes", "measured; GUESS: that the busiest hold everyone"
		}
		if t.measured {
			comment = "measured, the members by their recovery wraps"
		}
		if d.groups == d.copies {
			d.say("  channels:")
		}
		groups := float64(count) * d.copies
		// A channel with no rate of its own would take the writers' envelopes.
		rate, note := atLeastWeekly(d.writeRate(t.stored) / groups)
		d.set(fmt.Sprintf("    - {count: %d, %s, rate: %s}", count, members, rate), comment+note)
		free, d.groups = free-count*seats, d.groups+groups
	}
}
