package conform

import (
	"embed"
	"runtime"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/check"
	"wealdsim/sim/internal/load/plan"
)

//go:embed *.yaml
var files embed.FS

// Relay is what is known of the relay beforehand.
type Relay struct {
	// Started says that the run starts it, and so chooses its settings. Virtual says that it is no process, but the hub's rules in virtual time.
	Started, Virtual bool
	// Executable says that it is started from a relay's own program, and is not the hub.
	Executable bool
	// Proxy says that the run puts a proxy in front of it, and Watched that the user has named the process of a running one.
	Proxy, Watched bool
	// Database says that the user has named its database. Key says that the founder's key is the way in, so that there is one workspace.
	Database, Key bool
	// Capped says that it may take no more than the 256 connections of the vendor's stack.
	Capped bool
	// CallsOff says that the user has declared it to carry no calls.
	CallsOff bool
	// Storage says that the user has said where its files go. A running relay's storage is otherwise left alone.
	Storage bool
}

const needsOurOwn = "it needs a relay that wealdsim starts"

// parts are the runs that cannot share a relay with the main one, since they need other settings, or fill it, or restart it.
// Each is for the checks that its file requires.
var parts = []struct {
	file, title string
	// fit adapts the scenario to the relay. If the part cannot be run there, it says what is needed.
	fit func(*scenarios.Scenario, Relay) (needs string)
}{
	{"presence-off.yaml", "With presence off", func(_ *scenarios.Scenario, r Relay) string {
		return unless(r.Started, needsOurOwn)
	}},
	{"slots.yaml", "With the relay full", func(*scenarios.Scenario, Relay) string { return "" }},
	{"answers.yaml", "With exact questions", func(s *scenarios.Scenario, r Relay) string {
		s.Events = slices.DeleteFunc(s.Events, func(e scenarios.Event) bool {
			if e.Do == scenarios.FileBurst {
				return !r.Executable // its files are too large to leave on a running relay, and the hub has tests of its own
			}
			return (e.Do.Restarts() && !r.Started) || (e.Do.BreaksDatabase() && !r.Virtual && (!r.Executable || r.Database))
		})
		if !r.Started {
			s.Duration, s.Commits = scenarios.Duration(time.Second), nil
		}
		if !r.Started && !r.Database {
			s.Population.History = 0
		}
		return ""
	}},
	{"refusals.yaml", "In the table of refusals", func(s *scenarios.Scenario, r Relay) string {
		if !r.Started {
			s.Relay = scenarios.Relay{Presence: s.Relay.Presence, Calls: s.Relay.Calls}
		}
		return ""
	}},
	{"refusals-read-only.yaml", "With the relay read-only", func(_ *scenarios.Scenario, r Relay) string {
		return unless(r.Started, needsOurOwn)
	}},
	{"history.yaml", "With a history", func(s *scenarios.Scenario, r Relay) string {
		if !r.Started {
			s.Events = nil
		}
		return unless(r.Started || r.Database, needsOurOwn+", or --database-url")
	}},
	{"compaction.yaml", "With a compaction", func(_ *scenarios.Scenario, r Relay) string {
		return unless(r.Started || r.Database, needsOurOwn+", or --database-url")
	}},
	{"restore.yaml", "With a restore", func(_ *scenarios.Scenario, r Relay) string {
		return unless(r.Started && !r.Database, "it needs a relay and a database that wealdsim starts")
	}},
	{"stop.yaml", "With a restart", func(_ *scenarios.Scenario, r Relay) string {
		return unless(r.Started && !r.Virtual, "it needs a process that wealdsim starts")
	}},
	{"leaks.yaml", "With rounds of the same work", func(_ *scenarios.Scenario, r Relay) string {
		return unless((r.Started && !r.Virtual) || r.Watched, "it needs a process that wealdsim starts, or --watch-relay")
	}},
}

func unless(has bool, needs string) string {
	if has {
		return ""
	}
	return needs
}

// New returns the suite for that relay.
func New(relay Relay, allowFail []results.CheckName) (*Suite, error) {
	s := &Suite{relay: relay, SideBySide: relay.Started && !relay.Virtual && !relay.Database, leftOut: map[results.CheckName]string{}}
	var err error
	if s.Main, err = read("conform.yaml", relay, allowFail); err != nil {
		return nil, err
	}
	if relay.Capped {
		s.Main.Population.Devices = 60
	}
	for _, row := range parts {
		scenario, err := read(row.file, relay, allowFail)
		if err != nil {
			return nil, err
		}
		if needs := row.fit(&scenario, relay); needs != "" {
			for _, name := range scenario.Require {
				s.leftOut[name] = needs
			}
			continue
		}
		s.Parts = append(s.Parts, &Part{Scenario: scenario, title: row.title, ours: relay.Started})
	}
	// The main run is held to every check that it can exercise.
	p, err := plan.New(s.Main)
	if err != nil {
		return nil, err
	}
	s.Main.Require = slices.DeleteFunc(results.CheckNames(), func(name results.CheckName) bool {
		return check.Lacks(p, name) != "" || name == results.HistoryIsKept
	})
	return s, nil
}

// smallFlood fills the queue of a probe that nothing but Linux's loopback stands before, since a probe keeps those buffers small.
const smallFlood = 4 << 20

// read returns one of the suite's scenarios, without what that relay cannot do.
func read(file string, relay Relay, allowFail []results.CheckName) (scenarios.Scenario, error) {
	text, err := files.ReadFile(file)
	if err != nil {
		return scenarios.Scenario{}, err
	}
	s, err := scenarios.Parse(file, text)
	s.AllowFail = allowFail
	if !relay.Started && !relay.Storage {
		s.Files = nil
		s.Events = slices.DeleteFunc(s.Events, func(e scenarios.Event) bool { return e.Do == scenarios.FileBurst })
	}
	if !relay.Started {
		s.Relay.JanitorInterval, s.Relay.UnclaimedGrace = 0, 0
	}
	if relay.CallsOff {
		s.Relay.Calls, s.Calls = new(scenarios.Switch(false)), nil
		s.Events = slices.DeleteFunc(s.Events, func(e scenarios.Event) bool {
			return e.UsesCalls() && e.Do != scenarios.ProbeQueue && e.Do != scenarios.ProbeSlots
		})
	}
	small := relay.Started && !relay.Proxy && runtime.GOOS == "linux"
	longFlood := func(e scenarios.Event) bool { return e.Do == scenarios.StallProbe && e.Among == scenarios.AmongMedia }
	if relay.Capped {
		s.Events = slices.DeleteFunc(s.Events, longFlood) // Its senders would not fit.
	}
	for i, e := range s.Events {
		switch {
		case relay.Virtual || !e.Do.Takes("volume") || longFlood(e):
		case small:
			s.Events[i].Volume = smallFlood
		case e.Do == scenarios.ProbeQueue:
			lengthen(&s, i)
		}
	}
	return s, err
}

// lengthen gives the table of probes twice its time, since its full floods would otherwise fill two cores. What follows it is put off,
// and a stall that follows it gets twice its time too, and as long again to drain.
func lengthen(s *scenarios.Scenario, table int) {
	long := s.Events[table]
	s.Events[table].For, s.Duration = 2*long.For, s.Duration+long.For
	for i, e := range s.Events {
		if e.At.D() < long.End() {
			continue
		}
		if s.Events[i].At += long.For; e.Do == scenarios.StallProbe {
			s.Events[i].For, s.Duration = 2*e.For, s.Duration+3*e.For
		}
	}
}
