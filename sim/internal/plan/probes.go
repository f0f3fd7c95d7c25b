package plan

import (
	"fmt"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/wire"
)

// The devices of a probe, by index. Only the first two subscribe.
const (
	Subject      = iota // stalls, or tries the limits
	Bystander           // keeps reading, and so shows what the relay fanned out
	Writer              // sends what the subject is meant to get
	FirstFlooder        // and those after it fill the subject's queue
)

const (
	// MinSamples is how many latencies a p99 needs before a check will use it.
	MinSamples = 100
	// QuietFor is how long a quiet group stays silent: just past the time within which a notice is due.
	QuietFor = 26 * time.Second
	// BudgetWindow is how long a spent beat budget takes to return.
	BudgetWindow = time.Minute

	floodEnvelope = 16 << 10
	beatsAFlooder = wire.PublishedBeatBudget - 5
	// A relay stores one connection's envelopes one at a time. Few for each keeps the flood from queueing behind itself.
	writesAFlooder = 128
	shortestStall  = 2 * time.Second
	fastestSteady  = 80.0 // envelopes a second, within a device's 6,000 a minute
)

// Probe is a few devices, in a workspace of their own, that put one rule to the test.
type Probe struct {
	Name string
	// Event is what the probe carries out. The steady writer has none.
	Event scenarios.Event
	// Sends and SendSize make up a stalled probe's flood.
	Sends, SendSize int
	// SteadyRate, in envelopes a second, marks the steady writer: a probe that only writes all through
	// the run, so that every phase has enough latencies however small the population is.
	SteadyRate float64
}

func (p *Plan) addProbe(r Probe, size int) {
	p.Workspaces = append(p.Workspaces, Workspace{Index: len(p.Workspaces), Size: size, Groups: 1, Probe: &r})
}

func (p *Plan) layOutProbes() error {
	s := p.Scenario
	for i, e := range s.Events {
		if e.Do.Family() != scenarios.Probe {
			continue
		}
		probe, flooders, needs := Probe{Name: fmt.Sprintf("event%d", i), Event: e}, 0, time.Duration(0)
		switch {
		case e.Do == scenarios.ProbeLimits:
			needs = BudgetWindow
		case e.Do != scenarios.StallProbe:
		case e.For.D() < shortestStall:
			return fmt.Errorf("the duration is too short: the probe at %s would stall for %s, and filling its queue takes %s or more",
				e.At, e.For, shortestStall)
		case e.Among == scenarios.AmongBeats:
			probe.Sends, probe.SendSize = int(e.Volume)/wire.MaxBeat, wire.MaxBeat
			flooders = (probe.Sends + beatsAFlooder - 1) / beatsAFlooder
		default:
			probe.Sends, probe.SendSize = int(e.Volume)/floodEnvelope, floodEnvelope
			flooders = (probe.Sends + writesAFlooder - 1) / writesAFlooder
		}
		if e.Quiet {
			needs = QuietFor
		}
		if e.End()+needs > s.Duration.D() {
			return fmt.Errorf("the duration is too short: %s at %s needs %s more after it, and the run ends at %s",
				e.Do, e.At, needs, s.Duration)
		}
		if FirstFlooder+flooders > 4094 {
			return fmt.Errorf("a flood of %s needs more senders than a workspace can hold; lower the volume", e.Volume)
		}
		p.addProbe(probe, FirstFlooder+flooders)
	}
	return p.layOutSteadyWriter()
}

func (p *Plan) layOutSteadyWriter() error {
	shortest, check := p.TimeIn(results.Calm), results.SlowIsIsolated
	if p.Scenario.Requires(results.NoStarvation) {
		if !p.Has(scenarios.BeatBurst) {
			return nil // the check itself says what it needs
		}
		shortest, check = min(shortest, p.TimeIn(results.Burst)), results.NoStarvation
	} else if !p.Scenario.Requires(check) {
		return nil
	}
	const wanted = 1.2 * MinSamples
	if wanted > fastestSteady*shortest.Seconds() {
		return fmt.Errorf("the duration is too short for %s: a phase that it compares lasts %s clear of other events, and needs %.1fs",
			check, shortest, wanted/fastestSteady)
	}
	p.addProbe(Probe{Name: "steady", SteadyRate: wanted / shortest.Seconds()}, FirstFlooder)
	return nil
}
