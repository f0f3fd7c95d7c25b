package fleet

import (
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/chaos"
	"wealdsim/sim/internal/load/device"
)

// RestoreStep is the news that a restore is about to stop the relay, or that it is over and the relay serves again.
type RestoreStep struct {
	// Event is the restore's index among the scenario's events.
	Event int
	Over  bool
}

// restore is a restore event that has begun.
type restore struct {
	ends   []func() // one for each workspace
	overAt time.Duration
}

// Restore tells the devices how far a restore has come. Its first step must be told policy.FaultLead before the relay stops.
func (f *Fleet) Restore(step RestoreStep) {
	r := f.restores[step.Event]
	switch {
	case r == nil && !step.Over:
		r = &restore{overAt: clock.Never}
		f.restores[step.Event] = r
		for _, w := range f.workspaces {
			r.ends = append(r.ends, chaos.Restore(w.Workspace, f.Plan.Scenario.Events[step.Event]))
		}
	case r != nil && step.Over:
		r.overAt = f.Clock.Now
		for _, end := range r.ends {
			end()
		}
	}
}

// restoredAt is when the last of the scenario's restores was over. It is clock.Never until all are.
func (f *Fleet) restoredAt() (at time.Duration) {
	for n, e := range f.Plan.Scenario.Events {
		if r := f.restores[n]; r != nil {
			at = max(at, r.overAt)
		} else if e.Do == scenarios.Restore {
			return clock.Never
		}
	}
	return at
}

// outlastRestores adds the steps that put the drain off until every restore is over, however long after
// the load that is, and until the devices have had their time to come back by themselves.
func (c *closing) outlastRestores() {
	s := &c.Plan.Scenario
	c.wait(func() time.Duration { return clock.Never }, func() bool { return c.fleet.restoredAt() != clock.Never })
	c.wait(func() time.Duration { return c.fleet.restoredAt() + s.Levels().Return.D() }, func() bool { return c.all((*device.Device).CaughtUp) })
	c.Do(func() { c.deadline = c.Now() + s.Drain.D() })
}

// announceBackups tells the kinds of traffic of each backup just before it begins. One that an earlier restore holds up goes
// unannounced, so that a later restore takes them back further than it need.
func (w *workspace) announceBackups(start time.Duration) {
	events := w.Plan.Scenario.Events
	for _, e := range events {
		if e.Do != scenarios.BackUp || !w.Plan.Has(scenarios.Restore) {
			continue
		}
		w.Clock.At(start+e.At.D()-policy.FaultLead, func() {
			for n, earlier := range events {
				if r := w.fleet.restores[n]; earlier.Do == scenarios.Restore && earlier.At <= e.At && (r == nil || r.overAt == clock.Never) {
					return
				}
			}
			observe.Emit(w.Stream, observe.BackingUp{})
		})
	}
}
