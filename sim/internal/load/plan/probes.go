package plan

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/protocol/wire"
)

// The devices of a probe, by index. Only the first two subscribe.
const (
	Subject      = iota // stalls, or tries the limits
	Bystander           // keeps reading, and so shows what the relay fanned out
	Writer              // sends what the subject is meant to get
	FirstFlooder        // and those after it fill the subject's queue
)

const (
	// QuietFor is how long a quiet group stays silent: just past the time within which a notice is due.
	QuietFor = 26 * time.Second
	// BudgetWindow is how long a spent beat budget takes to return.
	BudgetWindow = time.Minute

	// MediaAFlooder is how many media frames one flooder may send. At the largest size, they stay well within a connection's bytes for a minute.
	MediaAFlooder = 600

	// LargeEnvelopes and LargeCommits are how many a probe-answers stores. At the largest sizes, either is more than a queue holds.
	LargeEnvelopes, LargeCommits = 9, 18
	// LongGroup is where it keeps them, behind a long log. Those of the log that are seeded have the size oldProbeEnvelope.
	LongGroup, oldProbeEnvelope = 1, 140
	// TableDevices and tableGroups are the keys and the groups that the cells of the table of refusals share out among themselves.
	TableDevices, tableGroups = 20, 17

	// A flood has envelopes of this size. If that would make too few to fill a queue, they are smaller, down to 4 KiB.
	floodEnvelope, fewestEnvelopes = 16 << 10, 512
	beatsAFlooder                  = wire.PublishedBeatBudget - 5
	// A relay stores one connection's envelopes one at a time, so each flooder sends only a few, or the flood would queue behind itself.
	writesAFlooder = 128
	shortestStall  = 2 * time.Second
	removalFlood   = 4 * time.Second
	fastestSteady  = 80.0 // envelopes a second, within a device's 6,000 a minute
)

// Probe is a few devices, in a workspace of their own, that put one rule to the test.
type Probe struct {
	Name string
	// Event is what the probe carries out. The steady writer has none.
	Event scenarios.Event
	// Stalls are what a stall-probe, or one row of the table of probes, goes through, one after another.
	Stalls []Stall
	// Flood is for a probe-removal: it fills the subject's queue before the subject is removed.
	Flood Stall
	// Untimed leaves the latencies beside this probe out. The table of probes floods three queues at once, which may fill the
	// machine. So neither it nor a probe beside it is timed, if another probe floods a queue with envelopes at another time.
	Untimed bool
	// Spares is how many of the last devices are left for the script to connect.
	Spares int
	// SpareGroups is how many groups it has beside the first. Only the script subscribes to them.
	SpareGroups int
	// Neighbour marks the workspace that follows a probe-refusals, and that its cells aim at as another's. It has no script.
	Neighbour bool
	// SteadyRate, in envelopes a second, marks the steady writer: a probe that only writes all through
	// the run, so that every phase has enough latencies however small the population is.
	SteadyRate float64
}

// Stall is one stall of a probe's subject, and the flood that goes with it.
type Stall struct {
	scenarios.Event
	// Sends frames of SendSize bytes make up the flood, and Flooders devices share them.
	Sends, SendSize, Flooders int
}

func newStall(e scenarios.Event) Stall {
	size, each := wire.MaxBeat, beatsAFlooder
	switch e.Among {
	case scenarios.AmongEnvelopes:
		size, each = floodEnvelope, writesAFlooder
	case scenarios.AmongMedia:
		size, each = wire.MaxMedia, MediaAFlooder
	}
	sends := int(e.Volume) / size
	if e.Among == scenarios.AmongEnvelopes && sends < fewestEnvelopes && e.Volume >= fewestEnvelopes<<12 {
		sends, size = fewestEnvelopes, int(e.Volume)/fewestEnvelopes
	}
	return Stall{e, sends, size, (sends + each - 1) / each}
}

func (p *Plan) addProbe(r Probe, size int) {
	p.Workspaces = append(p.Workspaces, Workspace{Index: len(p.Workspaces), Size: size, Groups: 1 + r.SpareGroups, Probe: &r})
}

func (p *Plan) layOutProbes() error {
	s := p.Scenario
	for i, e := range s.Events {
		if e.Do.Family() != scenarios.Probe {
			continue
		}
		if err := p.checkTime(e); err != nil {
			return err
		}
		for _, probe := range p.probesOf(e, fmt.Sprintf("event%d", i)) {
			others := probe.Spares
			if len(probe.Stalls) > 0 {
				others = probe.Stalls[0].Flooders
			} else if e.Do == scenarios.ProbeRemoval {
				others += probe.Flood.Flooders
			} else if e.Do == scenarios.ProbeCalls {
				others = wire.MaxParticipants - 1 // with the subject and the writer, that is one too many for a call
			}
			if FirstFlooder+others > wire.MaxDevices {
				return fmt.Errorf("a flood of %s needs more senders than a workspace can hold; lower the volume", e.Volume)
			}
			p.addProbe(probe, FirstFlooder+others)
		}
	}
	return p.layOutSteadyWriter()
}

// probesOf returns an event's probe, or one for each row of the table.
func (p *Plan) probesOf(e scenarios.Event, name string) (probes []Probe) {
	stalls := e.Stalls(p.Scenario.Relay)
	if e.Do == scenarios.ProbeRemoval {
		flood := scenarios.Event{For: scenarios.Duration(removalFlood), Among: scenarios.AmongEnvelopes, Volume: e.Volume}
		return []Probe{{Name: name, Event: e, Flood: newStall(flood), Spares: 4, Untimed: true}}
	}
	if e.Do == scenarios.ProbeAnswers {
		return []Probe{{Name: name, Event: e, Spares: 7, SpareGroups: wire.MaxGroups - 1}}
	}
	table := Probe{Name: name, Event: e, Spares: TableDevices - FirstFlooder, SpareGroups: tableGroups - 1}
	if e.Do == scenarios.ProbeLimits {
		return []Probe{table}
	}
	if e.Do == scenarios.ProbeRefusals {
		return []Probe{table, {Name: name + "-neighbour", Event: e, SpareGroups: 2, Neighbour: true}}
	}
	if len(stalls) == 0 {
		return []Probe{{Name: name, Event: e, Spares: int(e.Connections)}}
	}
	timed := func(e scenarios.Event) bool { return isEnvelopeStall(e) && !p.besideTable(e) }
	for i, stall := range stalls {
		if i == 0 || stall.Among != stalls[i-1].Among {
			probes = append(probes, Probe{Name: name, Event: e, Untimed: p.besideTable(e) && slices.ContainsFunc(p.Scenario.Events, timed)})
		}
		row := &probes[len(probes)-1]
		row.Stalls = append(row.Stalls, newStall(stall))
		if e.Do == scenarios.ProbeQueue {
			row.Name = name + "-" + string(stall.Among)
		}
	}
	return probes
}

// HasLoneEnvelopeStall reports whether a stall-probe, apart from the table, has its queue filled with envelopes.
func (p *Plan) HasLoneEnvelopeStall() bool {
	return slices.ContainsFunc(p.Scenario.Events, isEnvelopeStall)
}

func isEnvelopeStall(e scenarios.Event) bool {
	return e.Do == scenarios.StallProbe && e.Among == scenarios.AmongEnvelopes
}

// besideTable reports whether an event is a table of probes, or is on while one is.
func (p *Plan) besideTable(e scenarios.Event) bool {
	return slices.ContainsFunc(p.Scenario.Events, func(table scenarios.Event) bool {
		return table.Do == scenarios.ProbeQueue && table.At.D() < e.End() && e.At.D() < table.End()
	})
}

// checkTime refuses a probe for which the duration leaves too little.
func (p *Plan) checkTime(e scenarios.Event) error {
	var needs time.Duration
	switch {
	case e.Do == scenarios.StallProbe && e.For.D() < shortestStall:
		return fmt.Errorf("the duration is too short: the probe at %s would stall for %s, and filling its queue takes %s or more",
			e.At, e.For, shortestStall)
	case e.Do == scenarios.ProbeLimits && e.Of != scenarios.OfMedia:
		needs = BudgetWindow
	case e.Do == scenarios.ProbeRemoval:
		needs = removalFlood + 16*time.Second
	case bool(e.Quiet):
		needs = QuietFor
	}
	if duration := p.Scenario.Duration; e.End()+needs > duration.D() {
		return fmt.Errorf("the duration is too short: %s at %s needs %s more after it, and the run ends at %s", e.Do, e.At, needs, duration)
	}
	return nil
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
	wanted := 1.2 * float64(policy.MinSamples)
	if wanted > fastestSteady*shortest.Seconds() {
		return fmt.Errorf("the duration is too short for %s: a phase that it compares lasts %s clear of other events, and needs %.1fs",
			check, shortest, wanted/fastestSteady)
	}
	p.addProbe(Probe{Name: "steady", SteadyRate: wanted / shortest.Seconds()}, FirstFlooder)
	return nil
}
