package scenarios

import (
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
)

// Channel is some groups of one size, each of which holds some or all of a workspace's people.
type Channel struct {
	Name  string `yaml:"name,omitempty" doc:"What an event calls these channels."`
	Count Count  `yaml:"count,omitempty" doc:"How many such channels each workspace has. The default is 1, and 0 leaves the entry out."`
	Size  Count  `yaml:"size,omitempty" doc:"People in each, chosen by the seed, or everyone if the workspace has fewer."`
	Open  Switch `yaml:"open,omitempty" doc:"Everyone is in it, in place of a size."`
	Rate  Rate   `yaml:"rate,omitempty" doc:"Envelopes written to each such channel, by all of its members together. Writers then add none of their own."`

	// seats is what Count times Size would be without rounding, once the entry has been scaled with its company.
	seats float64
}

// Scope says which of a device's groups carry its beats.
type Scope string

// The scopes. An empty one means InRoot.
const (
	InRoot Scope = "root"
	InAll  Scope = "all"
)

// maxWorkspaceGroups is a relay's own ceiling, like maxWorkspaceSize and maxGroups.
const maxWorkspaceGroups = 8192

func (c *Channel) preset() { c.Count = 1 }

// holds is how many people each such channel has, in a workspace of so many.
func (c Channel) holds(people Count) Count {
	if c.Open {
		return people
	}
	return min(c.Size, people)
}

// Seats is how many places for people all of these channels have in a workspace of so many. If the company was
// scaled it is not rounded to whole channels, so that a forecast grows smoothly with the company.
func (c Channel) Seats(people Count) float64 {
	if c.seats == 0 || c.Open {
		return float64(max(c.Count, 1) * c.holds(people))
	}
	return c.seats * float64(c.holds(people)) / float64(c.Size)
}

// SharedGroups is how many groups hold everyone in a workspace: the root group, those beside it, and the open channels.
func (pop Population) SharedGroups() Count {
	n := pop.Groups
	for _, c := range pop.Channels {
		if c.Open {
			n += max(c.Count, 1)
		}
	}
	return n
}

// Writes reports whether envelopes are written all through the load, by writers or at a channel's rate.
func (s Scenario) Writes() bool {
	return (s.Writers.Share > 0 && s.Writers.Rate > 0) || slices.ContainsFunc(s.Population.Channels, func(c Channel) bool { return c.Rate > 0 })
}

// fillWorkspaces settles whether everyone is in one workspace.
func (pop *Population) fillWorkspaces() {
	switch {
	case bool(pop.OneWorkspace):
		pop.WorkspaceSize, pop.Workspaces = 0, nil
	case pop.WorkspaceSize == 0 && len(pop.Workspaces) == 0:
		pop.OneWorkspace = len(pop.Channels) > 0
	}
}

// fillChannels completes the settings that describe a company.
func (s *Scenario) fillChannels() {
	pop := &s.Population
	if pop.Channels = slices.DeleteFunc(pop.Channels, func(c Channel) bool { return c.Count == 0 }); len(pop.Channels) == 0 {
		pop.Channels = nil
	}
	// The default is stored as empty where there are no channels, so that a scenario which states it equals an older one that does not.
	if s.Beats.In != InAll {
		s.Beats.In = ""
		if len(pop.Channels) > 0 {
			s.Beats.In = InRoot
		}
	}
}

// largestWorkspace is how many devices the largest workspace has.
func (pop Population) largestWorkspace() Count {
	size := pop.WorkspaceSize
	for _, w := range pop.Workspaces {
		size = max(size, w.Size)
	}
	if pop.OneWorkspace {
		return pop.Devices
	}
	return min(size, pop.Devices)
}

// ceiling is like within, but its message says that the upper limit is the relay's own, and not wealdsim's.
func ceiling(n, least, most Count, of string) error {
	if n > most {
		return fmt.Errorf("%s is past the relay's own limit of %s %s", words.Count(int(n)), words.Count(int(most)), of)
	}
	return within(n, least, most)
}

func (pop Population) validateChannels(p *problems) {
	people := pop.workspacePeople()
	groups, seats, named := pop.Groups, Count(0), map[string]bool{}
	before := len(*p)
	for i, c := range pop.Channels {
		at, name := fmt.Sprintf("population.channels.%d.", i), strings.ToLower(c.Name)
		if c.Open {
			p.when(c.Size != 0, at+"size", "an open channel holds everyone, so give either open or size")
		} else {
			p.when(c.Size == 0, at+"size", "a channel needs a size, in people, or `open: yes` for everyone")
			p.note(at+"size", ceiling(c.Size, 1, maxWorkspaceSize, "devices in a workspace"))
		}
		p.note(at+"rate", optional(c.Rate, minRate, maxRate))
		p.note(at+"count", ceiling(max(c.Count, 1), 1, maxWorkspaceGroups, "groups in a workspace"))
		p.when(name != "" && named[name], at+"name", "another channel has this name; give one entry a count instead")
		groups, seats, named[name] = groups+max(c.Count, 1), seats+max(c.Count, 1)*c.holds(people), true
	}
	if len(*p) > before {
		return
	}
	p.note("population.channels", ceiling(groups, 1, maxWorkspaceGroups, "groups in a workspace"))
	if busiest := pop.Groups + (seats+people-1)/people; busiest > maxGroups {
		p.note("population.channels", fmt.Errorf("some devices would be in %s groups, which is past the relay's own limit of %d on a connection",
			words.Count(int(busiest)), maxGroups))
	}
}

// validateAim checks that the channel which an event names exists.
func (e Event) validateAim(p *problems, at string, pop Population) {
	var names []string
	for _, c := range pop.Channels {
		if c.Name != "" {
			names = append(names, c.Name)
		}
	}
	switch {
	case e.Channel == "" || slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, e.Channel) }):
	case len(names) == 0:
		p.when(true, at+"channel", "no entry of population.channels has a name")
	default:
		p.note(at+"channel", words.Unknown("channel", e.Channel, names))
	}
}
