package check

import (
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/probe"
	"wealdsim/sim/internal/tally"
)

const (
	notFilled = "its queue never filled; raise the event's volume"
	noAnswer  = "the relay did not answer in time"
)

// finding is what a check makes of a trial. The zero value says that the rule held.
type finding struct {
	// broken says how the rule was broken, and steps add to the trial's story.
	broken string
	steps  []step
	// unproven says why the trial did not put the rule to the test.
	unproven string
}

func broken(what string, steps ...step) finding { return finding{broken: what, steps: steps} }

func unproven(why string) finding { return finding{unproven: why} }

func (f finding) held() bool { return f.broken == "" && f.unproven == "" }

// conclude enters a finding in the evidence.
func (e *evidence) conclude(t *probe.Trial, f finding) {
	if f.broken != "" {
		e.fail(t, f.broken, f.steps...)
	} else if f.unproven != "" {
		e.unproven(f.unproven)
	}
}

// void reports whether a probe's trial can prove nothing, and if so notes why.
func (e *evidence) void(t *probe.Trial) bool {
	if t.RelayFault {
		return e.excused(t)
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

// excused sets a trial aside if something excuses what it found.
func (e *evidence) excused(t *probe.Trial) bool {
	why := e.excuseFor(t)
	if why != "" {
		e.unproven(why)
	}
	return why != ""
}

// shed sets aside a trial in which frames did not reach the bystander, if its queue could have been full.
func (e *evidence) shed(t *probe.Trial) bool {
	full := e.Ledger.CouldBeFull(plan.Bystander, t.Began, e.Now()) && e.Tally.Phase(t.Began) != tally.Calm
	if full {
		e.unproven("frames were shed while the scenario added load; move the event to a calm moment")
	}
	return full
}

// excuseFor puts into words what excuses a trial's finding, if anything does.
func (e *evidence) excuseFor(t *probe.Trial) string {
	return map[results.Excuse]string{
		results.InjectedFault:  "a fault was injected into the relay meanwhile",
		results.GeneratorDelay: "the generator was paused or behind meanwhile",
	}[e.Excuses.Finding(t.Began, t.RelayFault)]
}

// fail ends a trial with a violation, unless something excuses it.
func (e *evidence) fail(t *probe.Trial, what string, more ...step) {
	if !e.excused(t) {
		e.violated(plan.Subject, 0, what, slices.Concat(t.Story, more)...)
	}
}
