package plan

import (
	"strings"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/protocol/wire"
)

// A workspace's groups are numbered from the root group, 0. The others that hold everyone follow it, and then the channels.

// groups is how many each workspace of the population has.
func (p *Plan) groups() int {
	n := int(p.Scenario.Population.Groups)
	for _, c := range p.Scenario.Population.Channels {
		n += max(int(c.Count), 1)
	}
	return n
}

// Channel returns the numbers of the groups with that name, from first up to end, exclusive.
func (p *Plan) Channel(name string) (first, end int) {
	end = int(p.Scenario.Population.Groups)
	for _, c := range p.Scenario.Population.Channels {
		first, end = end, end+max(int(c.Count), 1)
		if strings.EqualFold(c.Name, name) {
			return first, end
		}
	}
	return 0, 0
}

// Members says who subscribes to each of a workspace's groups. A person's devices are neighbours, and are in the same channels.
func (p *Plan) Members(w Workspace) *members.Groups {
	if w.Probe != nil {
		return members.New(w.Size, append([]members.Set{members.First(Writer)}, make([]members.Set, w.Groups-1)...))
	}
	pop, everyone := p.Scenario.Population, members.First(w.Size)
	readers := make([]members.Set, pop.Groups, w.Groups)
	for g := range readers {
		readers[g] = everyone
	}
	if len(pop.Channels) == 0 {
		return members.New(w.Size, readers)
	}
	each, random := max(int(pop.DevicesPerPerson), 1), p.Rand(-membersStream-w.Index)
	shared := int(pop.SharedGroups())
	// free are the people who have room for another group on their connections.
	free := make([]int, (w.Founding()+each-1)/each)
	joined := make([]int, len(free))
	for person := range free {
		free[person] = person
	}
	for _, c := range pop.Channels {
		for range max(c.Count, 1) {
			if c.Open {
				readers = append(readers, everyone)
				continue
			}
			var channel members.Set
			// This is a partial shuffle: each person who is drawn is swapped to the end of free, past left, and so cannot be drawn twice.
			for left, seats := len(free), int(c.Size); left > 0 && seats > 0; left, seats = left-1, seats-1 {
				i := random.IntN(left)
				person := free[i]
				free[i], free[left-1] = free[left-1], person
				for device := person * each; device < min((person+1)*each, w.Founding()); device++ {
					channel.Add(device)
				}
				joined[person]++
				if shared+joined[person] >= wire.MaxGroups {
					free[left-1], free = free[len(free)-1], free[:len(free)-1]
				}
			}
			readers = append(readers, channel)
		}
	}
	return members.New(w.Size, readers)
}

// Assumption says where a fleet with channels was taken to beat, since the relay's specifications leave that open.
func (p *Plan) Assumption() string {
	switch {
	case len(p.Scenario.Population.Channels) == 0:
		return ""
	case p.Scenario.Beats.In == scenarios.InAll:
		return "Each device is taken to beat in every one of its groups. With `beats.in: root` it beats in the root group alone."
	}
	return "Each device is taken to beat in the root group alone. With `beats.in: all` it beats in every one of its groups."
}
