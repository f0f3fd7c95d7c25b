package size

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/protocol/wire"
	"wealdsim/sim/internal/stack/child"
	"wealdsim/sim/internal/stack/host"
)

// This file plans the run that proves a size: a stretch of the working day, and then a restart.

const (
	// The day is measured from dayFrom, when what connecting left to do is over, until dayUntil. The restart follows it.
	dayFrom, dayUntil = 5 * time.Second, 30 * time.Second
	// A trial has as many of the company's devices as keep it within these, so that it takes a few minutes.
	longestRestart, mostRows, mostBytes, mostTried = 45, 1_300_000, 3 << 30, 5000
	// trialShare of its cores is what the trial's day should use. Less would measure mostly the cost of being idle.
	trialShare = 0.45
)

// Host is the machine on which a size is proved.
type Host struct {
	// Processors are those that this process may use, and Cores how much of them.
	Processors []int
	Cores      float64
}

// ThisHost describes the machine at hand.
func ThisHost() Host { return Host{child.Processors(), host.Machine().Usable()} }

// Trial is a run that proves a size.
type Trial struct {
	Scenario scenarios.Scenario
	Settings map[string]string
	// CPUs lists the processors that the stack is pinned to, and cores counts them. If it is
	// empty, the stack shares the host's cores with the generator.
	CPUs  string
	cores float64
	// of is how many devices the whole fleet has, and restart the seconds that the trial's restart is expected to take.
	of      int
	restart float64
}

// Trial plans the proof of an answer on a host. The stack gets the machine's cores if the host has those and one for the generator.
func (a *Answer) Trial(h Host) Trial {
	t := Trial{cores: h.Cores, of: a.Devices}
	if n := min(int(math.Ceil(a.yours().Cores)), len(h.Processors)-1); n > 0 && h.Cores >= float64(len(h.Processors)) {
		var names []string
		for _, p := range h.Processors[:n] {
			names = append(names, strconv.Itoa(p))
		}
		t.CPUs, t.cores = strings.Join(names, ","), float64(n)
	}
	f := a.fleet.fitted(t.cores)
	t.Scenario, t.restart = f.withRestart(t.cores), f.restart.seconds(t.cores)
	// Extra beats make a light day heavy enough to measure. They stay within the lowest budget that any release has.
	beats := scenarios.NewEvent(scenarios.BeatBurst)
	beats.For, beats.Rate = scenarios.Duration(dayUntil), 0.8
	if !f.scenario.Relay.Presence {
		beats.Rate = 0
	}
	for s := t.Scenario; beats.Rate > 0.01; beats.Rate *= 0.9 {
		if s.Events = []scenarios.Event{beats, t.Scenario.Events[0]}; f.inUse(f.of(s).load.At(0).Work, t.cores) <= trialShare*t.cores {
			t.Scenario = s
			break
		}
	}
	t.Settings = f.settings(t.cores)
	t.Settings[capSetting] = "unlimited" // every device comes from one address here, which may hold only a quarter of a cap
	return t
}

// fitted returns the largest part of the company that a trial on so many cores can carry, at its age and with no events. Each group
// keeps only the rows that a RECON reads, or fewer if even a small company's history would be too large to write.
func (f *form) fitted(cores float64) *form {
	s := f.scenario.Runnable()
	s.Events, s.Thresholds, s.Machine.Memory, s.Population.HistoryLimit = nil, nil, 0, wire.ReconWindow
	most := min(int(s.Population.Devices), mostTried)
	with := func(devices int) *form {
		part := s.WithDevices(devices)
		if devices < f.devices() {
			part.Calls = nil // their number does not shrink with the company
		}
		return f.of(part)
	}
	stored := func(f *form) bool { return f.load.Rows <= mostRows && f.load.Bytes <= mostBytes }
	for s.Population.HistoryLimit > 1 && !stored(with(min(most, 20))) {
		s.Population.HistoryLimit /= 2
	}
	return with(max(2, largest(most, func(devices int) bool {
		part := with(devices)
		return stored(part) && part.restart.seconds(cores) <= longestRestart && part.rates[0].share(cores) <= 0.6
	})))
}

// withRestart returns the trial's scenario: the fleet's working day and then a restart, timed for so many cores. Its
// service levels are lax, since the trial is run for its figures and not for its verdict.
func (f *form) withRestart(cores float64) scenarios.Scenario {
	s, takes := f.scenario, min(f.restart.seconds(cores), 300)
	seconds := func(n float64) scenarios.Duration {
		return scenarios.Duration(math.Ceil(n)) * scenarios.Duration(time.Second)
	}
	restart := scenarios.NewEvent(scenarios.RestartRelay)
	restart.At = scenarios.Duration(dayUntil + 2*time.Second)
	patience := seconds(60 + 4*takes)
	s.Events, s.Duration, s.Drain = []scenarios.Event{restart}, restart.At+seconds(5+1.3*takes), patience
	s.Service = scenarios.Service{Ack: patience, Delivery: patience, Worst: patience, Beat: patience, Sound: patience, Return: patience}
	s.Require, s.Relay.MaxConnections = []results.CheckName{results.ConnectionsStayUp}, 0
	s.Population.ConnectRate = min(s.Population.ConnectRate, scenarios.Rate(math.Ceil(float64(f.devices())/(1.3*takes))))
	return s
}

func (t Trial) who() string {
	who := words.Count(t.of) + " devices"
	if tried := int(t.Scenario.Population.Devices); tried < t.of {
		who = words.Count(tried) + " of the " + who
	}
	if limit := int(t.Scenario.Population.HistoryLimit); limit < wire.ReconWindow {
		return fmt.Sprintf("%s, with only %s envelopes in a group", who, words.Count(limit))
	}
	return who + " at an age of " + ageText(t.Scenario.Aged())
}

// Plan tells the user what the trial is about to do.
func (t Trial) Plan() string {
	return fmt.Sprintf("Proving it with %s, on %s: the history is written, the devices work for %s, and the relay is restarted. That takes a few minutes.",
		t.who(), vCPUs(t.cores), timeText(dayUntil.Seconds()))
}
