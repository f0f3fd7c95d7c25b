package scenarios

import (
	"fmt"
	"math"
	"slices"

	"wealdsim/internal/words"
)

// accessEntries is how many keys a workspace's access set holds: one for each device, and a recovery key for each person.
const accessEntries = 4096

// peopleWith is how many people have that many devices between them.
func (pop Population) peopleWith(devices Count) Count {
	each := max(pop.DevicesPerPerson, 1)
	return (devices + each - 1) / each
}

// workspacePeople is how many people the largest workspace has.
func (pop Population) workspacePeople() Count { return max(pop.peopleWith(pop.largestWorkspace()), 1) }

// countDevices turns a number of people into one of devices, and clears People. If People is out
// of range or contradicts Devices, it stays for validation to report.
func (pop *Population) countDevices(devicesGiven bool) {
	if pop.People == 0 || pop.People > maxDevices {
		return
	}
	pop.DevicesPerPerson = max(pop.DevicesPerPerson, 1)
	if !devicesGiven {
		pop.Devices = pop.People * min(pop.DevicesPerPerson, maxDevicesPerPerson)
	}
	if !devicesGiven || pop.Devices == pop.People*pop.DevicesPerPerson {
		pop.People = 0
	}
}

func (pop Population) validatePeople(p *problems) {
	p.note("population.devices_per_person", optional(pop.DevicesPerPerson, 1, maxDevicesPerPerson))
	p.note("population.people", optional(pop.People, 1, maxDevices))
	if each := max(pop.DevicesPerPerson, 1); pop.People != 0 && pop.People*each != pop.Devices {
		p.note("population.people", fmt.Errorf("%s people with devices_per_person of %s have %s devices, and population.devices is %s; give only one of the two",
			words.Count(int(pop.People)), each, words.Count(int(pop.People*each)), words.Count(int(pop.Devices))))
	}
}

// joiners is how many people the timeline adds.
func (s Scenario) joiners() (n Count) {
	for _, e := range s.Events {
		if e.Do == Join {
			n += max(e.Count, 1)
		}
	}
	return n
}

// FullWorkspace is the most devices that one of the scenario's workspaces can start with.
// If the scenario says how many devices a person has, that leaves room for recovery keys, and for the people who join.
func (s Scenario) FullWorkspace() int {
	each := s.Population.DevicesPerPerson
	if each == 0 {
		return maxWorkspaceSize
	}
	// Entries left over after whole people hold one more person, with fewer devices.
	room := accessEntries - s.joiners()*(each+1)
	return int(max(room/(each+1)*each+max(room%(each+1)-1, 0), 2))
}

// Runnable returns the same company, with no more devices than a run and its workspace can hold.
func (s Scenario) Runnable() Scenario {
	pop := s.Population
	if pop.Devices = min(pop.Devices, maxDevices); pop.OneWorkspace {
		pop.Devices = min(pop.Devices, Count(s.FullWorkspace()))
	}
	if pop.Devices == s.Population.Devices || pop.People != 0 {
		return s
	}
	return s.WithPopulation(pop)
}

// WithDevices returns the same company with that many devices.
func (s Scenario) WithDevices(devices int) Scenario {
	pop := s.Population
	pop.Devices = Count(devices)
	return s.WithPopulation(pop)
}

// WorkspaceLimit words the most devices that one of the scenario's workspaces holds.
func (s Scenario) WorkspaceLimit() string {
	limit := words.Count(s.FullWorkspace()) + " devices"
	if s.FullWorkspace() < maxWorkspaceSize {
		limit += " and their people's recovery keys"
	}
	return limit
}

// checkAccessSet refuses a company that cannot exist. It is no part of validation, so that the scenario of a stored result always opens.
func (s Scenario) checkAccessSet() error {
	pop := s.Population
	if pop.DevicesPerPerson == 0 {
		return nil
	}
	devices, people := pop.largestWorkspace()+s.joiners()*pop.DevicesPerPerson, pop.workspacePeople()+s.joiners()
	if devices+people <= accessEntries {
		return nil
	}
	who := words.Count(int(people)) + " people"
	if s.joiners() > 0 {
		who += ", counting those who join,"
	}
	return fmt.Errorf("population: a workspace of %s cannot exist. Their %s devices and a recovery key each need %s entries in its access set, "+
		"and the relay's own limit is 4,096. With devices_per_person of %s, it holds %s people",
		who, words.Count(int(devices)), words.Count(int(devices+people)), pop.DevicesPerPerson, words.Count(int(accessEntries/(pop.DevicesPerPerson+1))))
}

// Warning says that a scenario which counts only devices may have more than real people could, or returns "".
func (s Scenario) Warning() string {
	devices := s.Population.largestWorkspace()
	if s.Population.DevicesPerPerson != 0 || devices+s.joiners() <= accessEntries/2 {
		return ""
	}
	return fmt.Sprintf("A real workspace may have no room for %s devices. Each person's recovery key also takes one of the access set's 4,096 entries, "+
		"which leaves 2,048 devices at one a person and 2,730 at two. Give population.devices_per_person to have this checked.", words.Count(int(devices)))
}

// WithPopulation returns the same company at another size. pop must hold the scenario's present channels. They are scaled with
// the largest workspace, so that a person is in about as many of them and writes about as much there.
func (s Scenario) WithPopulation(pop Population) Scenario {
	pop.People, pop.Channels = 0, slices.Clone(pop.Channels)
	for i, c := range pop.Channels {
		pop.Channels[i] = c.scaled(s.Population.workspacePeople(), pop.workspacePeople(), len(pop.Channels))
	}
	s.Population = pop
	return s
}

// scaled returns a channel's entry for a workspace that has gone from one number of people to another. entries is how many the population has. An
// entry of several small channels changes in number. A single channel changes in size, as does one that holds everyone.
func (c Channel) scaled(from, to Count, entries int) Channel {
	before := c.holds(from)
	if from == to || c.Count == 0 || before < 1 {
		return c
	}
	times := float64(to) / float64(from)
	seats := c.Seats(from) * times
	switch {
	case before == from:
		if !c.Open {
			c.Size = min(max(c.Size, to), maxWorkspaceSize)
		}
	case c.Count > 1 && float64(c.Count)*times >= 1:
		most := max(c.Count, Count(maxWorkspaceGroups/entries)-1)
		c.Count = min(Count(math.Round(seats/float64(c.holds(to)))), most)
	default:
		c.Count, c.Size = 1, min(max(Count(math.Round(seats)), 2), maxWorkspaceSize)
	}
	if !c.Open {
		c.seats = seats * float64(c.Size) / float64(c.holds(to))
	}
	if c.Rate > 0 {
		rate := max(c.Rate*Rate(c.holds(to))/Rate(before), minRate)
		// It is rounded as a stored scenario rounds it.
		_ = c.Rate.UnmarshalText([]byte(rate.String()))
	}
	return c
}

// statedSize reads how large a file says that its population is, before any override. It has no devices if the file does not say.
func statedSize(root *node) (pop Population) {
	n := root.child("population")
	if n == nil {
		return pop
	}
	for key, to := range map[string]*Count{"devices": &pop.Devices, "people": &pop.People, "devices_per_person": &pop.DevicesPerPerson} {
		if value := n.child(key); value != nil && to.UnmarshalText([]byte(value.text)) != nil {
			*to = 0
		}
	}
	pop.countDevices(pop.Devices != 0)
	return pop
}

// settleOverrides handles settings that can be given in two ways, such as people and devices: an override of one replaces the file's other.
func settleOverrides(population *node) {
	population.preferOverride("people", "devices")
	for _, entry := range population.entries("channels") {
		entry.preferOverride("open", "size")
	}
}

// settle completes a population that has been read from n. stated is its size before overrides, and inPeople says that people were counted.
func (pop *Population) settle(n *node, stated Population, inPeople bool) {
	if inPeople {
		pop.DevicesPerPerson = max(pop.DevicesPerPerson, 1)
	}
	if n.child("people") != nil && pop.People == 0 {
		pop.Devices = 0 // for validation to refuse
	}
	pop.countDevices(n.child("devices") != nil)
	pop.fillWorkspaces()
	pop.resize(n, stated)
}

// resize scales the channels if an override has changed the size that the file stated. A channel's setting that was itself overridden is left alone.
func (pop *Population) resize(n *node, stated Population) {
	if stated.Devices == 0 || !n.overrode("devices", "people") {
		return
	}
	was := *pop
	was.Devices, was.DevicesPerPerson = stated.Devices, stated.DevicesPerPerson
	for i, entry := range n.entries("channels") {
		if i >= len(pop.Channels) || entry.overrode("count", "size", "open") {
			continue
		}
		scaled := pop.Channels[i].scaled(was.workspacePeople(), pop.workspacePeople(), len(pop.Channels))
		if entry.overrode("rate") {
			scaled.Rate = pop.Channels[i].Rate
		}
		pop.Channels[i] = scaled
	}
}
