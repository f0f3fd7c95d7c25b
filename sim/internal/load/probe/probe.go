// Package probe scripts the probes: a few devices, in a workspace of their own, that put one rule to the test. The subject is the device
// that the test is done on, the bystander is a healthy reader to compare it with, the writer sends to both, and flooders fill the subject's
// queue. A script only acts, and emits what it saw as an outcome. Package check decides what that means.
package probe

import (
	"cmp"
	"fmt"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/chaos"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe/refusal"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// patience is the longest that a script waits for one answer.
	patience = 15 * time.Second
	// mostFrames is how many frames a probe sends before it gives up on finding a budget. It
	// exceeds the envelope allowance, in case a relay uses one budget for both.
	mostFrames = 10_000
	// batch is how many frames are sent between round trips. It is small enough that their refusals cannot fill a queue.
	batch = 64
)

// Config is what a probe needs beside its workspace.
type Config struct {
	// Links holds each device's link, by device index.
	Links []chaos.Link
	// Table is what the table of refusals needs.
	Table refusal.Config
	// Routes, if set, is how many pairs of a source address and a relay the connections are spread over.
	Routes int
	// Rows, if the run has a database, fetches a digest of the workspace's rows, or "" on failure.
	Rows func(done func(digest string))
}

// Probe is one script and its devices, which are in the order that package plan gives.
type Probe struct {
	*traffic.Workspace
	*clock.Script
	*plan.Probe
	Config

	subject, bystander, writer *device.Device
	stalled                    *stalled // the newest stall
	episode                    *Episode
}

// New names a probe's devices, and keeps their figures apart from the population's.
func New(w *traffic.Workspace, cfg Config) *Probe {
	p := &Probe{Workspace: w, Script: w.Clock.Script(), Probe: w.Layout.Probe, Config: cfg}
	p.subject, p.bystander, p.writer = w.Devices[plan.Subject], w.Devices[plan.Bystander], w.Devices[plan.Writer]
	for i := range w.Devices {
		role, name := traffic.Probing, fmt.Sprintf("flooder%d", i-plan.FirstFlooder)
		if i < plan.FirstFlooder {
			name = [...]string{plan.Subject: "probe", plan.Bystander: "bystander", plan.Writer: "writer"}[i]
		}
		if p.SteadyRate > 0 {
			role = traffic.Ordinary
		} else if i == plan.Bystander && p.Event.Do == scenarios.StallProbe {
			role = traffic.Bystander
		}
		w.Cast(i, role, name)
	}
	p.follow()
	return p
}

// Begin schedules the probe for a load that runs from start to end.
func (p *Probe) Begin(start, end time.Duration) {
	switch p.Event.Do {
	case scenarios.StallProbe, scenarios.ProbeQueue:
		p.stallInTurn(start)
	case scenarios.ProbeCalls:
		p.call()
	case scenarios.ProbeAnswers:
		p.answers()
	case scenarios.ProbeCatchUp:
		p.catchUp()
	case scenarios.ProbeSlots:
		p.slots()
	case scenarios.ProbeRemoval:
		p.removal()
	case scenarios.SpendBudget:
		p.spendBudget()
	case scenarios.ProbeRefusals, scenarios.ProbeLimits:
		p.refusals()
	case scenarios.ProbeTrace:
		p.trace()
	default:
		size := min(int(p.Plan.Scenario.Writers.Size), 4096)
		p.Clock.Pace(clock.Load{Start: start, End: end, Rate: p.SteadyRate}, func(due time.Duration) bool {
			envelopes.Of(p.Workspace).Write(p.writer, 0, size, due)
			return !p.Halted
		})
	}
	p.Start(start + p.Event.At.D())
}

// beat has a device beat now. A probe's beats come all at once, which a relay need not allow.
func (p *Probe) beat(d *device.Device, s beats.Style) *beats.Beat {
	s.Reckless = true
	return beats.Of(p.Workspace).Send(d, s, p.Now())
}

// write has a device send a small envelope now.
func (p *Probe) write(d *device.Device) *envelopes.Envelope {
	return envelopes.Of(p.Workspace).Write(d, 0, envelopes.Small, p.Now())
}

// roundTrip adds a step that waits until the relay has handled all that those devices have sent.
func (p *Probe) roundTrip(devices ...*device.Device) {
	var r *device.RoundTrip
	p.Do(func() { r = device.NewRoundTrip(devices...) })
	p.Within(patience, func() bool { return r.Over() })
	p.Do(func() { p.episode.Unanswered = p.episode.Unanswered || !r.Answered() })
}

// await adds a step that waits for frames which the relay has already handled, until arrived says that they are there or the episode is over.
func (p *Probe) await(arrived func() bool) {
	p.Within(policy.Patience, func() bool { return p.episode.over || arrived() })
}

// sendAtRate adds the steps that call send n times, at that rate a second. They send no more once the run is halted.
func (p *Probe) sendAtRate(n int, rate float64, send func(nth int, due time.Duration)) {
	sent := 0
	p.Do(func() {
		p.Clock.Pace(clock.Load{Start: p.Now(), End: clock.Never, Rate: rate}, func(due time.Duration) bool {
			send(sent, due)
			sent++
			return sent < n && !p.Halted
		})
	})
	p.Until(func() bool { return sent >= n })
}

// inBatches adds a step that calls send, and waits for a round trip of the subject's, again and again. It ends when enough
// says so, when the episode is over, or after a minute.
func (p *Probe) inBatches(enough func() bool, send func()) {
	var r *device.RoundTrip
	p.Within(plan.BudgetWindow, func() bool {
		if r != nil && !r.Over() {
			return false
		}
		if p.episode.over || enough() {
			return true
		}
		send()
		r = device.NewRoundTrip(p.subject)
		return false
	})
}

// rejoin ends a device's connection in that way, and has it connect again.
func rejoin(d *device.Device, how device.Ending) {
	d.Leave(how)
	d.Return()
}

// exhaustBeats adds a step in which the subject sends beats until it is refused.
func (p *Probe) exhaustBeats() {
	var before, sent int
	p.Do(func() { before = len(p.episode.Refusals) })
	p.inBatches(func() bool { return len(p.episode.Refusals) > before || sent >= mostFrames }, func() {
		for range batch {
			p.beat(p.subject, beats.Style{})
		}
		sent += batch
	})
	p.Do(func() { p.tell(plan.Subject, fmt.Sprintf("has sent %d beats", sent)) })
}

// refusals runs the table of refusals, in the protocol version that the subject has agreed on. A neighbour's workspace is only aimed at.
func (p *Probe) refusals() {
	if p.Neighbour {
		return
	}
	table := refusal.New(p.Workspace, p.Table)
	p.Within(patience, p.subject.Online)
	p.Do(func() { table.Start(cmp.Or(p.subject.Version(), wire.MaxVersion)) })
	p.Until(table.Finished)
}
