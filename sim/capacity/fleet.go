package capacity

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/forecast"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/traffic/kinds"
)

const (
	mostSized = 100_000_000
	// mostLaidOut is how many devices in small workspaces are laid out. A larger fleet is so many times that.
	mostLaidOut = 20_000
)

// Fleet is what a relay is to be sized for, where there is no scenario.
type Fleet struct {
	// With a GroupSize of 0, all are in one workspace.
	Devices, GroupSize int
	BeatEvery          scenarios.Duration
	Writers            scenarios.Writers
}

// Scenario describes the fleet as a scenario does. It may have more devices than one that can be run.
func (f Fleet) Scenario() (scenarios.Scenario, error) {
	s, err := scenarios.Load("steady")
	switch {
	case f.Devices < 1 || f.Devices > mostSized || (f.GroupSize < 2 && f.GroupSize != 0) || f.GroupSize > fullWorkspace:
		err = errors.New("--devices must be from 1 to 100,000,000, and --group-size from 2 to 4,094")
	case f.GroupSize > max(f.Devices, 2):
		err = fmt.Errorf("--group-size %s is more than the fleet's %s devices", words.Count(f.GroupSize), words.Count(f.Devices))
	case f.BeatEvery <= 0:
		err = errors.New("--beat-every must be above zero")
	}
	s.Name, s.Description, s.Beats.Every, s.Writers = "fleet", "", f.BeatEvery, f.Writers
	s.Population.Devices, s.Population.WorkspaceSize = scenarios.Count(max(f.Devices, 2)), scenarios.Count(f.GroupSize)
	if f.GroupSize == 0 || f.GroupSize >= f.Devices {
		s = inWorkspaces(s, 1)
	}
	return s, err
}

// validate is Validate for a scenario that may have more devices than can be run, or than its workspace can hold.
func validate(s scenarios.Scenario) error {
	if pop := s.Population; pop.OneWorkspace && pop.Devices <= mostRehearsed {
		s = resized(s, min(int(pop.Devices), s.FullWorkspace()))
	} else if pop.Devices <= mostSized {
		s.Population.Devices = min(pop.Devices, 2_000_000)
	}
	return s.Validate()
}

// described is a scenario's work: that of all its devices, and of its largest workspace.
type described struct {
	all, inLargest      forecast.Load
	workspaces, largest int
	growth              growth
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
	d.growth = func(age time.Duration) plan.Holdings { return p.Growth()(age).Times(times) }
	d.workspaces, d.largest = int(math.Ceil(times*float64(len(p.Workspaces))-1e-6)), largest.Size
	return d
}

func withoutPresence(s scenarios.Scenario) scenarios.Scenario {
	s.Relay.Presence = false
	return s
}

func withoutJoins(s scenarios.Scenario) scenarios.Scenario {
	s.Events = slices.DeleteFunc(slices.Clone(s.Events), func(e scenarios.Event) bool { return e.Do == scenarios.Join })
	return s
}

// inWorkspaces divides the devices evenly among n workspaces, or among as many more as a relay's limit asks for.
// The channels that the workspaces had between them are shared out too.
func inWorkspaces(s scenarios.Scenario, n int) scenarios.Scenario {
	pop, devices := s.Population, int(s.Population.Devices)
	n = max(n, fewestWorkspaces(s))
	if pop.OneWorkspace, pop.WorkspaceSize, pop.Workspaces = n == 1, 0, nil; n > 1 {
		pop.WorkspaceSize = scenarios.Count((devices + n - 1) / n)
	}
	return s.WithPopulation(pop)
}

// fewestWorkspaces is how many it takes to hold a scenario's devices.
func fewestWorkspaces(s scenarios.Scenario) int {
	return (int(s.Population.Devices) + s.FullWorkspace() - 1) / s.FullWorkspace()
}

// resized has that many devices, and channels to suit them.
func resized(s scenarios.Scenario, devices int) scenarios.Scenario {
	pop := s.Population
	pop.Devices = scenarios.Count(devices)
	return s.WithPopulation(pop)
}

// withDevices is the same company at another size: each person is in as many channels, and as many of them are in calls.
func withDevices(s scenarios.Scenario, devices int) scenarios.Scenario {
	times := float64(devices) / float64(s.Population.Devices)
	for _, m := range kinds.Models {
		if m.Grow != nil {
			m.Grow(&s, times)
		}
	}
	return resized(s, devices)
}

// workspaceLimit words the most devices that one of a scenario's workspaces holds.
func workspaceLimit(s scenarios.Scenario) string {
	limit := words.Count(s.FullWorkspace()) + " devices"
	if s.FullWorkspace() < fullWorkspace {
		limit += " and their people's recovery keys"
	}
	return limit
}
