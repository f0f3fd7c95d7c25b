// Package probe scripts the rigs: small workspaces in which one rule is put to the test.
// A script only acts and observes. Package check decides what its observations mean.
package probe

import (
	"fmt"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/chaos"
	"wealdsim/sim/internal/check"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/wire"
)

const (
	// patience is the longest that a script waits for one answer.
	patience      = 15 * time.Second
	smallEnvelope = 140
	// mostBeats is where a probe gives up on finding the budget. It is past the envelope allowance, in case the two are one.
	mostBeats = 10_000
	// beatBatch is few enough that their refusals cannot fill a queue.
	beatBatch = 64
)

// Rig is the devices of one rig, in the order that package plan gives.
type Rig struct {
	plan.Rig
	Home    *device.Home
	Devices []*device.Device
	// Link is the probe's.
	Link *chaos.Link
	// Foreign is a group of another workspace.
	Foreign wire.ID
	// Rows, if the run has a database, fetches a digest of the workspace's rows, or "" on failure.
	Rows func(done func(digest string))

	*clock.Script
	probe, writer *device.Device
	watch         *check.Watch
}

// Cast names the rig's devices and keeps their figures apart from the population's.
func (r *Rig) Cast() {
	r.probe, r.writer = r.Devices[plan.Probe], r.Devices[plan.Writer]
	for i, d := range r.Devices {
		role, name := check.Instrument, fmt.Sprintf("flooder%d", i-plan.FirstFlooder)
		if i < plan.FirstFlooder {
			name = [...]string{plan.Probe: "probe", plan.Bystander: "bystander", plan.Writer: "writer"}[i]
		}
		if r.Pulse > 0 {
			role = check.Ordinary
		} else if i == plan.Bystander && r.Event.Do == scenarios.StallProbe {
			role = check.Bystander
		}
		d.Record.Cast(role, name)
	}
	r.Script = r.Home.Clock.Script()
}

// Begin schedules the rig for a load that runs from start to end.
func (r *Rig) Begin(start, end time.Duration, envelopeSize int) {
	switch r.Event.Do {
	case scenarios.StallProbe:
		r.stall()
	case scenarios.SpendBudget:
		r.spendBudget()
	case scenarios.ProbeRefusals:
		r.refusals()
	case scenarios.ProbeLimits:
		r.limits()
	case scenarios.ProbeTrace:
		r.trace()
	default:
		r.Home.Clock.Pace(clock.Load{Start: start, End: end, Rate: r.Pulse}, func(due time.Duration) bool {
			r.writer.Write(0, min(envelopeSize, 4096), due)
			return !r.Home.Halted
		})
	}
	r.Start(start + r.Event.At.D())
}

func (r *Rig) now() time.Duration { return r.Home.Clock.Now }

// startWatch adds the steps that begin a trial on a connection which is sound.
func (r *Rig) startWatch() {
	r.Within(patience, r.probe.Idle).Do(func() { r.watch = r.probe.Record.Watch() })
}

// barrier adds a step that waits until the relay has answered each device, and clears *answered if it has not.
func (r *Rig) barrier(answered *bool, devices ...*device.Device) {
	var b *device.Barrier
	r.Do(func() { b = device.NewBarrier(devices) })
	r.Within(patience, func() bool { return b.Over() })
	r.Do(func() { *answered = *answered && b.Passed() })
}

// exhaustBeats adds a step in which the probe beats until it is refused, and adds to *sent.
func (r *Rig) exhaustBeats(sent *int) {
	var b *device.Barrier
	var before int
	r.Do(func() { before = len(r.watch.Refusals) })
	r.Within(plan.BudgetWindow, func() bool {
		if b != nil && !b.Over() {
			return false
		}
		if len(r.watch.Refusals) > before || r.watch.Ended() || *sent >= mostBeats {
			return true
		}
		for range beatBatch {
			r.probe.Beat(device.Beat{}, r.now())
		}
		*sent, b = *sent+beatBatch, device.NewBarrier(r.Devices[:1])
		return false
	})
	r.Do(func() { r.watch.Tell(r.probe.Record, fmt.Sprintf("has sent %d beats", *sent)) })
}
