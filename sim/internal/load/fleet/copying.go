package fleet

import (
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/policy"
)

// Copying tells the fleet that a backup or a restore begins in policy.FaultLead, or is over. The event's window follows that, and not the scenario's times.
func (f *Fleet) Copying(step RestoreStep) {
	e, now := f.Plan.Scenario.Events[step.Event], f.Clock.Now-f.tally.Start
	for i := range f.tally.Windows {
		switch w := &f.tally.Windows[i]; {
		case w.Event != step.Event:
		case step.Over:
			w.To = now + f.Plan.Aftermath(e)
		default:
			w.From, w.To = now+policy.FaultLead, clock.Never
		}
	}
	if e.Do == scenarios.Restore {
		f.Restore(step)
	}
}
