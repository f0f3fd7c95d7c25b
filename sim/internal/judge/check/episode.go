package check

import (
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
)

const (
	notFilled = "its queue never filled; raise the event's volume"
	noAnswer  = "the relay did not answer in time"
)

// finding is a check's judgement of one probe.Episode. The zero value says that the rule held.
type finding struct {
	// broken says how the rule was broken, and steps add to the episode's story.
	broken string
	steps  []step
	// unproven says why the episode did not put the rule to the test.
	unproven string
}

func broken(what string, steps ...step) finding { return finding{broken: what, steps: steps} }

func unproven(why string) finding { return finding{unproven: why} }

func (f finding) held() bool { return f.broken == "" && f.unproven == "" }

// conclude enters a finding in the evidence.
func (e *evidence) conclude(t *probe.Episode, f finding) {
	if f.broken != "" {
		e.fail(t, f.broken, f.steps...)
	} else if f.unproven != "" {
		e.unproven(f.unproven)
	}
}

// void reports whether a probe's episode can prove nothing, and if so notes why.
func (e *evidence) void(t *probe.Episode) bool {
	if t.RelayFault {
		return e.excused(t)
	}
	if t.Spoiled != "" {
		e.unproven(t.Spoiled)
	}
	return t.Spoiled != ""
}

// unproven notes why an episode did not put the rule to the test. One such episode keeps the check from passing, however the others went.
func (e *evidence) unproven(why string) {
	e.seen(seenUnproven, 1)
	e.note(e.Layout.Name() + " proved nothing: " + why)
	e.Tally.Odd("Probes for " + string(e.check) + " that proved nothing")
}

// excused reports whether a relay fault or the generator's delay excuses what an episode found, and if so records the episode as unproven.
func (e *evidence) excused(t *probe.Episode) bool {
	why := e.excuseFor(t)
	if why != "" {
		e.unproven(why)
	}
	return why != ""
}

// excuseFor puts into words what excuses an episode's finding, if anything does.
func (e *evidence) excuseFor(t *probe.Episode) string {
	return map[results.Excuse]string{
		results.InjectedFault:  "a fault was injected into the relay meanwhile",
		results.GeneratorDelay: "the generator was paused or behind meanwhile",
	}[e.Excuses.Finding(t.Began, t.RelayFault)]
}

// fail records a violation that an episode found, unless something excuses it.
func (e *evidence) fail(t *probe.Episode, what string, more ...step) {
	if !e.excused(t) {
		e.violated(plan.Subject, 0, what, slices.Concat(t.Story, more)...)
	}
}
