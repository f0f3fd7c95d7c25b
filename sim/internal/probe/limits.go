package probe

import (
	"fmt"
	"time"

	"wealdsim/sim/internal/check"
	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/wire"
)

// limits walks up to the size limit and the budget, and waits for the budget to return.
func (r *Rig) limits() {
	outcome := check.Limits{Flushed: true, Sent: 1}
	var opened, handled time.Duration
	taken := 0
	// refusals adds the steps that collect what the probe's latest frames drew.
	refusals := func(into *[]wire.Error) {
		r.barrier(&outcome.Flushed, r.probe)
		r.Do(func() { *into, taken = r.watch.Refusals[taken:], len(r.watch.Refusals) })
	}
	beat := func(size int) *check.Beat {
		r.watch.Tell(r.probe.Record, fmt.Sprintf("sends a beat of %d bytes", size))
		return r.probe.Beat(device.Beat{Size: size}, r.now())
	}

	r.startWatch()
	r.Do(func() { opened, outcome.Largest = r.now(), beat(wire.MaxBeat) })
	refusals(&outcome.AtSize)
	r.Do(func() {
		handled = r.now()
		beat(wire.MaxBeat + 1)
	})
	refusals(&outcome.OverSize)
	r.exhaustBeats(&outcome.Sent)
	refusals(&outcome.Budget)
	r.Do(func() { outcome.OneWindow = r.now()-opened < plan.BudgetWindow })

	r.Until(func() bool { return len(outcome.Budget) == 0 || r.now() > handled+plan.BudgetWindow+time.Second/2 })
	r.Do(func() { outcome.Last = beat(256) })
	refusals(&outcome.Afterwards)
	r.barrier(&outcome.Flushed, r.Devices[plan.Bystander])
	r.Do(func() {
		outcome.Flushed = outcome.Flushed && outcome.Largest != nil && outcome.Last != nil
		r.watch.JudgeLimits(outcome)
	})
}
