package conform

import (
	_ "embed"
	"errors"
	"slices"

	"wealdsim/results"
	"wealdsim/scenarios"
)

//go:embed conform.yaml
var mainScenario []byte

//go:embed history.yaml
var historyScenario []byte

// Relay is what is known of the relay beforehand.
type Relay struct {
	// Started says that the run starts it, and so chooses its settings.
	Started bool
	// Database says that the run can write to its database.
	Database bool
	// Capped says that it may take no more than the 256 connections of the vendor's stack.
	Capped bool
	// CallsOff says that the user has declared it to carry no calls.
	CallsOff bool
	// Storage says that the user has said where its files go. A running relay's storage is otherwise left alone.
	Storage bool
}

// Runs are the scenarios of a suite.
type Runs struct {
	Main, PresenceOff, Slots scenarios.Scenario
	// History is nil if the relay can be neither given a history nor restarted.
	History *scenarios.Scenario
}

// Scenarios returns the runs that put that relay's promises to the test.
func Scenarios(relay Relay, allowFail []results.CheckName) (r Runs, err error) {
	var errs [4]error
	r.Main, errs[0] = scenarios.Parse("conform", mainScenario)
	r.PresenceOff, errs[1] = scenarios.Load("presence-off", "population.devices=50", "beats.every=1s", "writers.rate=2/s", "duration=3s")
	r.Slots, errs[2] = scenarios.Load("slots")
	if relay.Started || relay.Database {
		r.History = new(scenarios.Scenario)
		*r.History, errs[3] = scenarios.Parse("conform-history", historyScenario)
		if !relay.Started {
			r.History.Events = nil
		}
	}
	r.Main.Require, r.Main.AllowFail = without(results.CheckNames(), results.SlotsComeBack, results.HistoryIsKept), allowFail
	if relay.Capped {
		r.Main.Population.Devices = 60
	}
	if !relay.Started {
		// A running relay need not have a cap that the probe can reach.
		r.Slots.Require = []results.CheckName{results.ConnectionsStayUp}
	}
	if !relay.Started && !relay.Storage {
		r.Main.Require = without(r.Main.Require, results.FilesArriveWhole)
		r.Main.Events = slices.DeleteFunc(r.Main.Events, func(e scenarios.Event) bool { return e.Do == scenarios.FileBurst })
	}
	if relay.CallsOff {
		r.Main.Relay.Calls, r.Slots.Relay.Calls = new(scenarios.Switch(false)), new(scenarios.Switch(false))
		r.Main.Require = without(r.Main.Require, results.CallsNeverStarve, results.MediaStaysInCall)
		r.Main.Events = slices.DeleteFunc(r.Main.Events, func(e scenarios.Event) bool { return e.UsesCalls() && e.Do != scenarios.ProbeQueue })
	}
	return r, errors.Join(errs[:]...)
}

func without(all []results.CheckName, some ...results.CheckName) []results.CheckName {
	return slices.DeleteFunc(all, func(name results.CheckName) bool { return slices.Contains(some, name) })
}
