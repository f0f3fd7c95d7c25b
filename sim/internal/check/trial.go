package check

import (
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/excuse"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/probe"
)

const (
	notFilled = "its queue never filled; raise the event's volume"
	noAnswer  = "the relay did not answer in time"
)

// void reports whether a probe's trial can prove nothing, and if so notes why.
func (e *evidence) void(t *probe.Trial) bool {
	if t.RelayFault {
		return e.excused(t, false)
	}
	if t.Spoiled != "" {
		e.unproven(t.Spoiled)
	}
	return t.Spoiled != ""
}

// unproven notes why a trial did not put the rule to the test. A check that has such a trial cannot pass on the strength of the others.
func (e *evidence) unproven(why string) {
	e.seen(seenUnproven, 1)
	e.note(e.Layout.Name() + " proved nothing: " + why)
	e.Tally.Odd("Trials for " + string(e.check) + " that proved nothing")
}

// excused sets a trial aside if something excuses what it found. shed is as in excuse.Workspace.Finding.
func (e *evidence) excused(t *probe.Trial, shed bool) bool {
	reason := e.Excuses.Finding(t.Began, t.RelayFault, shed)
	if reason != excuse.None {
		e.unproven(map[results.Excuse]string{
			results.InjectedFault:  "a fault was injected into the relay meanwhile",
			results.InjectedLoad:   "beats were shed while the scenario added load; move the event to a calm moment",
			results.GeneratorDelay: "the generator was paused or behind meanwhile",
		}[reason])
	}
	return reason != excuse.None
}

// fail ends a trial with a violation, unless something excuses it.
func (e *evidence) fail(t *probe.Trial, what string, more ...step) {
	if !e.excused(t, false) {
		e.violated(plan.Subject, 0, what, slices.Concat(t.Story, more)...)
	}
}
