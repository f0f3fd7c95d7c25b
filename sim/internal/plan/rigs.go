package plan

import (
	"fmt"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/wire"
)

// The members of a rig, by index. Those from FirstFlooder on are not subscribed.
const (
	Probe = iota
	Bystander
	Writer
	FirstFlooder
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
	fastestPulse   = 80.0 // envelopes a second, within a device's 6,000 a minute
)

// Rig is a workspace of its own in which one rule is put to the test.
type Rig struct {
	Name string
	// Event is what the rig carries out. The pulse has none.
	Event scenarios.Event
	// Sends and SendSize make up a stalled probe's flood.
	Sends, SendSize int
	// Pulse, in envelopes a second, marks the rig that writes all through the run, so
	// that every phase has enough latencies however small the population is.
	Pulse float64
}

func (p *Plan) addRig(r Rig, size int) {
	p.Workspaces = append(p.Workspaces, Workspace{Index: len(p.Workspaces), Size: size, Groups: 1, Rig: &r})
}

func (p *Plan) layOutRigs() error {
	s := p.Scenario
	for i, e := range s.Events {
		if e.Do.Family() != scenarios.Probe {
			continue
		}
		rig, flooders, needs := Rig{Name: fmt.Sprintf("event%d", i), Event: e}, 0, time.Duration(0)
		switch {
		case e.Do == scenarios.ProbeLimits:
			needs = BudgetWindow
		case e.Do != scenarios.StallProbe:
		case e.For.D() < shortestStall:
			return fmt.Errorf("the duration is too short: the probe at %s would stall for %s, and filling its queue takes %s or more", e.At, e.For, shortestStall)
		case e.Among == scenarios.AmongBeats:
			rig.Sends, rig.SendSize = int(e.Volume)/wire.MaxBeat, wire.MaxBeat
			flooders = (rig.Sends + beatsAFlooder - 1) / beatsAFlooder
		default:
			rig.Sends, rig.SendSize = int(e.Volume)/floodEnvelope, floodEnvelope
			flooders = (rig.Sends + writesAFlooder - 1) / writesAFlooder
		}
		if e.Quiet {
			needs = QuietFor
		}
		if e.End()+needs > s.Duration.D() {
			return fmt.Errorf("the duration is too short: %s at %s needs %s more after it, and the run ends at %s", e.Do, e.At, needs, s.Duration)
		}
		if FirstFlooder+flooders > 4094 {
			return fmt.Errorf("a flood of %s needs more senders than a workspace can hold; lower the volume", e.Volume)
		}
		p.addRig(rig, FirstFlooder+flooders)
	}
	return p.layOutPulse()
}

func (p *Plan) layOutPulse() error {
	shortest, check := p.timeIn(results.Calm), results.SlowIsIsolated
	if p.Scenario.Requires(results.NoStarvation) {
		if !p.has(scenarios.BeatBurst) {
			return nil // checkRequirements has the message
		}
		shortest, check = min(shortest, p.timeIn(results.Burst)), results.NoStarvation
	} else if !p.Scenario.Requires(check) {
		return nil
	}
	const wanted = 1.2 * MinSamples
	if wanted > fastestPulse*shortest.Seconds() {
		return fmt.Errorf("the duration is too short for %s: a phase that it compares lasts %s clear of other events, and needs %.1fs",
			check, shortest, wanted/fastestPulse)
	}
	p.addRig(Rig{Name: "pulse", Pulse: wanted / shortest.Seconds()}, FirstFlooder)
	return nil
}
