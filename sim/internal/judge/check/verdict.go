// Package check judges a relay by what its clients saw.
//
// Each check is one file, named as users see it. In every workspace it asks for the observations
// that it needs, keeps its own state, and adds evidence to the run's tally. Evidence adds up across
// workspaces and workers, and the check draws its verdict from the sum. No check knows of another,
// and none decides what is excused: package excuse does.
package check

import (
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/traffic"
)

// rule is one check.
type rule struct {
	name results.CheckName
	says string
	// strict marks a rule of which some part, shown by †, goes beyond what the relay's makers promise.
	strict bool
	// required reports whether a run is held to the rule whatever its scenario lists, as it is to those of the traffic that it has.
	// It is nil for a rule that only a probe puts to the test.
	required func(*plan.Plan) bool
	// needs says what a scenario lacks to exercise the rule, or nothing. It is nil if any scenario can.
	needs func(*plan.Plan) string
	// loadSensitive reports whether a relay with sound rules could fail it in that scenario by being short of something.
	// It is nil if none could.
	loadSensitive func(scenarios.Scenario) bool
	// percentiles are the measures of which it needs a p99.
	percentiles []results.Measure
	// watch starts to read one workspace's observations.
	watch func(*evidence)
	// weigh decides from the evidence when it holds no violation.
	weigh func(e results.Evidence, m results.Measurements) (results.Verdict, string)
}

var rules = []rule{
	noSilentLoss, sheddingNeverDowngrades, presenceNeverStarves, downgradeIsTold, presenceIsAuthentic, beatsReachHealthyReaders,
	beatsNeverDisplace, refusalKeepsConnection, beatsLeaveNoTrace, slowConsumerIsIsolated, limitsHold, unavailableIsNotOffline,
	connectionsStayUp, handshakesArriveInOrder, callsNeverStarveEnvelopes, mediaStaysInTheCall, slotsComeBack, historyIsKept,
	serviceIsTimely, filesArriveWhole, removedDevicesStayOut, nothingLeaks, stopsWhenAsked,
	answersAreTrue, claimsAreKept, compactionKeepsWhatItMust,
	strangersStayOut, wrongFramesAreRefused, deadlinesAreKept,
	aRestoreHeals,
}

func named(name results.CheckName) rule {
	return rules[slices.IndexFunc(rules, func(r rule) bool { return r.name == name })]
}

// Watch has every check read a workspace's observations.
func Watch(w *traffic.Workspace) {
	stall := new(string)
	if w.Layout.Probe != nil {
		observe.On(w.Stream, func(o probe.Stalling) { *stall = stallName(o.Event) })
	}
	for _, r := range rules {
		r.watch(&evidence{Workspace: w, check: r.name, stall: stall})
	}
}

// Lacks says what a scenario would need to exercise a check, or nothing if it can.
func Lacks(p *plan.Plan, name results.CheckName) string {
	if r := named(name); r.needs != nil {
		return r.needs(p)
	}
	return ""
}

// Requirements refuses a plan that cannot exercise a check which it requires.
func Requirements(p *plan.Plan) error {
	for _, name := range p.Scenario.Require {
		if needs := Lacks(p, name); needs != "" {
			return fmt.Errorf("the scenario requires %s, which needs %s", name, needs)
		}
	}
	return nil
}

// unless returns needs if has is false, and otherwise "". Rules use it to say what a scenario lacks.
func unless(has bool, needs string) string {
	if has {
		return ""
	}
	return needs
}

// Required reports whether a run can pass only if it exercises a check.
func Required(p *plan.Plan, name results.CheckName) bool {
	r := named(name)
	return p.Scenario.Requires(name) || (r.required != nil && r.required(p))
}

func always(*plan.Plan) bool { return true }

// Provoked reports whether a check has failed only in cells, which are things that the run did on purpose.
func Provoked(name results.CheckName, m results.Measurements) bool {
	e := m.Evidence[name]
	if e.Violations == 0 || e.Provoked < e.Violations {
		return false
	}
	rest, _ := named(name).weigh(e, m)
	return rest != results.Fail
}

// Undecided lists what a check began and could not decide, in which a fault could hide beside those that are allowed.
func Undecided(name results.CheckName, m results.Measurements) []string {
	e := m.Evidence[name]
	if e.Seen[seenUnproven] > 0 {
		return append(slices.Clone(e.Doubts), "a probe proved nothing")
	}
	return e.Doubts
}

// WhyNotExercised tells a check that a longer run would exercise from one that had no occasion.
func WhyNotExercised(name results.CheckName, m results.Measurements) results.ReasonKind {
	for _, measure := range named(name).percentiles {
		if m.Histograms[measure].Count() < policy.MinSamples {
			return results.TooFewSamples
		}
	}
	return results.CheckNotExercised
}

// Judge returns what one check finds in the measurements, taking every latency as the relay's.
// Whether the generator or its host could explain that is for package health to say.
func Judge(name results.CheckName, m results.Measurements) results.Check {
	r, e := named(name), m.Evidence[name]
	c := results.Check{Name: r.name, Rule: r.says, Strict: r.strict, Violations: e.Violations}
	if e.Violations > 0 {
		c.Verdict, c.Detail, c.Witnesses = results.Fail, e.Witnesses[0].What, e.Witnesses
		if e.Violations > 1 {
			c.Detail += fmt.Sprintf(" (first of %s violations)", words.Count(e.Violations))
		}
		return c
	}
	c.Verdict, c.Detail = r.weigh(e, m)
	switch {
	case c.Verdict == results.Fail:
		c.Witnesses = e.Witnesses
		if len(c.Witnesses) == 0 {
			c.Witnesses = []results.Witness{{What: c.Detail}}
		}
	case len(e.Doubts) > 0 && c.Verdict == results.Inconclusive:
		c.Detail += "; " + strings.Join(e.Doubts, "; ")
	case len(e.Doubts) > 0:
		c.Verdict, c.Detail = results.Inconclusive, strings.Join(e.Doubts, "; ")
	case e.Seen[seenUnproven] > 0 && c.Verdict != results.Inconclusive:
		c.Verdict, c.Detail = results.NotExercised, strings.Join(e.Notes, "; ")
	case len(e.Notes) > 0:
		c.Detail = strings.Join(slices.Concat([]string{c.Detail}, e.Notes), "; ")
	}
	return c
}

func inAnyScenario(scenarios.Scenario) bool { return true }

// LoadSensitive reports whether a shortage at the relay could explain a failure of the check in that scenario.
func LoadSensitive(name results.CheckName, s scenarios.Scenario) bool {
	return slices.ContainsFunc(rules, func(r rule) bool { return r.name == name && r.loadSensitive != nil && r.loadSensitive(s) })
}

// seenBusy counts the violations in which the relay refused a frame, and said that it was too busy.
const seenBusy = "busy"

// BeyondOverload reports whether a check has a violation that is neither lateness nor a busy relay's open refusal.
func BeyondOverload(c results.Check, m results.Measurements) bool {
	e := m.Evidence[c.Name]
	return c.Violations > e.Slow+e.Seen[seenBusy]
}

// exercised passes a check that was put to the test at least once.
func exercised(n int64, passed, otherwise string) (results.Verdict, string) {
	if n == 0 {
		return results.NotExercised, otherwise
	}
	return results.Pass, passed
}
