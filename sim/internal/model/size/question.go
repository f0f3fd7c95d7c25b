// Package size says what machine to rent for a fleet. It treats a scenario as a working day, and works out three things in closed form:
// whether a machine carries the day's rates, how long it takes over each backlog, and in which month each store is full.
package size

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	defaultAge      = 12 * scenarios.Month
	defaultRecovery = scenarios.Duration(5 * time.Minute)
	// These bound the searches for a month, a number of devices and a number of cores.
	mostMonths, mostDevices, mostCores = 120, 100_000_000, 100_000
)

// Question is what is asked of a size, beside the fleet.
type Question struct {
	// Stalled is the share of devices that have stopped reading at once in a bad moment, and Headroom that of the machine which is to stay free.
	Stalled, Headroom scenarios.Share
	// Grow, if set, also sizes a fleet that many times as large.
	Grow float64
	// Cores, Memory and Disk, if any is set, ask what such a machine holds, and for how long.
	Cores        float64
	Memory, Disk scenarios.Size
	// After, if set, is the relay's age. By default it is a year, unless the scenario states an age or a history.
	After *scenarios.Duration
	// RecoverWithin is how soon after a restart every device must be back. By default it is the scenario's service.return, or else five minutes.
	RecoverWithin scenarios.Duration
}

func (q Question) check(s scenarios.Scenario) error {
	devices := float64(s.Population.Devices)
	switch {
	case devices > mostDevices:
		return errors.New("a size is for 100,000,000 devices at most")
	case !(q.Headroom >= 0 && q.Headroom < 1 && q.Stalled >= 0 && q.Stalled <= 1):
		return errors.New("--headroom must be below 100%, and --stalled 100% at most")
	case q.Grow != 0 && !(q.Grow > 1 && q.Grow*devices <= mostDevices):
		return errors.New("--grow must be above 1, and lead to 100,000,000 devices at most")
	case !(q.Cores >= 0 && q.Cores <= mostCores):
		return errors.New("--cores must be above zero, and 100,000 at most")
	case q.Memory != 0 && q.Memory < 1<<20:
		return fmt.Errorf("--memory is %s; write it with its unit, like 4GiB", q.Memory)
	case q.Disk != 0 && q.Disk < 1<<20:
		return fmt.Errorf("--disk is %s; write it with its unit, like 40GB", q.Disk)
	case q.RecoverWithin < 0:
		return errors.New("--recover-within must be above zero")
	}
	return s.Runnable().Validate()
}

// settle returns the fleet as it is sized: at the age that was asked for, at full speed, and with all of its history.
func (q Question) settle(s scenarios.Scenario) scenarios.Scenario {
	if s.Age == nil && !plan.HasPast(s) {
		s.Age = new(defaultAge)
	}
	s.Age, s.Slow, s.Population.HistoryLimit = cmp.Or(q.After, s.Age), 0, 0
	return s
}

func aged(s scenarios.Scenario, months float64) scenarios.Scenario {
	s.Age = new(scenarios.Duration(months * float64(scenarios.Month)))
	return s
}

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
	case f.Devices < 1 || f.Devices > mostDevices || (f.GroupSize < 2 && f.GroupSize != 0) || f.GroupSize > wire.MaxDevices:
		err = errors.New("--devices must be from 1 to 100,000,000, and --group-size from 2 to 4,094")
	case f.GroupSize > max(f.Devices, 2):
		err = fmt.Errorf("--group-size %s is more than the fleet's %s devices", words.Count(f.GroupSize), words.Count(f.Devices))
	case f.BeatEvery <= 0:
		err = errors.New("--beat-every must be above zero")
	}
	s.Name, s.Description, s.Beats.Every, s.Writers = "fleet", "", f.BeatEvery, f.Writers
	s.Population.Devices, s.Population.WorkspaceSize = scenarios.Count(max(f.Devices, 2)), scenarios.Count(f.GroupSize)
	if f.GroupSize == 0 || f.GroupSize >= f.Devices {
		s = inOneWorkspace(s)
	}
	return s, err
}

func inOneWorkspace(s scenarios.Scenario) scenarios.Scenario {
	pop := s.Population
	pop.OneWorkspace, pop.WorkspaceSize, pop.Workspaces = true, 0, nil
	return s.WithPopulation(pop)
}
