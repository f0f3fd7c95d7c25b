package capacity

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/forecast"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/traffic/kinds"
	"wealdsim/sim/internal/wire"
)

const (
	mostSized = 100_000_000
	// mostLaidOut is how many devices in small workspaces are laid out. A larger fleet is so many times that.
	mostLaidOut = 20_000
)

// Fleet is what a relay is to be sized for, where there is no scenario.
type Fleet struct {
	Devices, GroupSize int
	BeatEvery          scenarios.Duration
	Writers            scenarios.Writers
}

// Scenario describes the fleet as a scenario does. It may have more devices than one that can be run.
func (f Fleet) Scenario() (scenarios.Scenario, error) {
	s, err := scenarios.Load("steady")
	switch {
	case f.Devices < 1 || f.Devices > mostSized || f.GroupSize < 2 || f.GroupSize > fullWorkspace:
		err = errors.New("--devices must be from 1 to 100,000,000, and --group-size from 2 to 4,094")
	case f.GroupSize > max(f.Devices, 2):
		err = fmt.Errorf("--group-size %s is more than the fleet's %s devices", words.Count(f.GroupSize), words.Count(f.Devices))
	case f.BeatEvery <= 0:
		err = errors.New("--beat-every must be above zero")
	}
	s.Name, s.Description, s.Beats.Every, s.Writers = "fleet", "", f.BeatEvery, f.Writers
	s.Population.Devices, s.Population.WorkspaceSize = scenarios.Count(max(f.Devices, 2)), scenarios.Count(f.GroupSize)
	if f.GroupSize >= f.Devices {
		s = inWorkspaces(s, 1)
	}
	return s, err
}

// validate is Validate for a scenario that may have more devices than can be run.
func validate(s scenarios.Scenario) error {
	if !s.Population.OneWorkspace && s.Population.Devices <= mostSized {
		s.Population.Devices = min(s.Population.Devices, 2_000_000)
	}
	return s.Validate()
}

// described is a scenario's work: that of all its devices, and of its largest workspace.
type described struct {
	all, inLargest      forecast.Load
	workspaces, largest int
}

func describe(s scenarios.Scenario) (d described) {
	devices := s.Population.Devices
	s.Population.Devices = min(devices, mostLaidOut)
	if size := s.Population.WorkspaceSize; size > 0 && devices > mostLaidOut {
		s.Population.Devices -= mostLaidOut % size
	}
	times := float64(devices) / float64(s.Population.Devices)
	p := plan.Population(s)
	p.Scenario.Population.Devices = devices
	largest := slices.MaxFunc(p.Workspaces, func(a, b plan.Workspace) int { return a.Size - b.Size })
	d.all = forecast.Of(p, p.Workspaces).Times(times)
	if d.inLargest = d.all; len(p.Workspaces) > 1 {
		d.inLargest = forecast.Of(p, []plan.Workspace{largest})
	}
	d.workspaces, d.largest = int(math.Ceil(times*float64(len(p.Workspaces))-1e-6)), largest.Size
	return d
}

func withoutPresence(s scenarios.Scenario) scenarios.Scenario {
	s.Relay.Presence = false
	return s
}

// inWorkspaces divides the devices evenly among n workspaces, or among as many more as a relay's limit asks for.
// The channels that the workspaces had between them are shared out too.
func inWorkspaces(s scenarios.Scenario, n int) scenarios.Scenario {
	pop := &s.Population
	before, devices := len(plan.Population(laidOutSmall(s)).Workspaces), int(pop.Devices)
	n = max(n, (devices+fullWorkspace-1)/fullWorkspace)
	s = withChannelsTimes(s, float64(before)*max(float64(devices)/mostLaidOut, 1)/float64(n))
	if pop.OneWorkspace, pop.WorkspaceSize, pop.Workspaces = n == 1, 0, nil; n > 1 {
		pop.WorkspaceSize = scenarios.Count((devices + n - 1) / n)
	}
	return s
}

func laidOutSmall(s scenarios.Scenario) scenarios.Scenario {
	s.Population.Devices = min(s.Population.Devices, mostLaidOut)
	return s
}

// withChannelsTimes has each workspace hold that many times its channels. One of a kind, such as an all-hands, stays one.
func withChannelsTimes(s scenarios.Scenario, times float64) scenarios.Scenario {
	channels := slices.Clone(s.Population.Channels)
	for i, c := range channels {
		if c.Count > 1 {
			channels[i].Count = scenarios.Count(min(max(math.Round(float64(c.Count)*times), 1), float64(wire.MaxWorkspaceGroups/len(channels))))
		}
	}
	s.Population.Channels = channels
	return s
}

// withDevices is the same company at another size: each person is in as many channels, and as many of them are in calls.
// One workspace stays one for as long as a relay allows it.
func withDevices(s scenarios.Scenario, devices int) scenarios.Scenario {
	times := float64(devices) / float64(s.Population.Devices)
	s.Population.Devices = scenarios.Count(devices)
	for _, m := range kinds.Models {
		if m.Grow != nil {
			m.Grow(&s, times)
		}
	}
	if !s.Population.OneWorkspace {
		return s
	}
	n := (devices + fullWorkspace - 1) / fullWorkspace
	if s = withChannelsTimes(s, times/float64(n)); n > 1 {
		s.Population.OneWorkspace, s.Population.WorkspaceSize = false, scenarios.Count((devices+n-1)/n)
	}
	return s
}
