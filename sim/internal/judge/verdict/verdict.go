// Package verdict turns what a run measured into its figures, its verdict and the reasons for it. It does no I/O.
package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/check"
	"wealdsim/sim/internal/judge/health"
	"wealdsim/sim/internal/load/plan"
)

// Judge draws the summary's figures and verdicts from the measurements.
func Judge(r *results.Result, p *plan.Plan) {
	check.Growth(r, p.Scenario)
	s, m := &r.Summary, r.Measurements
	Describe(r, p)
	s.Remarks, s.Excused = remarks(m), map[results.Excuse]int64{}
	maps.Copy(s.Excused, m.Excused)
	closeLedger(s)
	var failed, unsure []results.Reason
	// What one part of a run has not seen, another may have.
	whole := !s.Partial && s.Shard == nil
	s.Checks, s.Thresholds = nil, nil
	for _, name := range results.CheckNames() {
		c, ours := judgeCheck(name, m, p, s.Partial)
		about := func(kind results.ReasonKind, what, detail string) results.Reason {
			return results.Reason{Kind: kind, Check: name, Text: fmt.Sprintf("%s %s: %s.", name, what, detail)}
		}
		switch doubts := check.Undecided(name, m); {
		case c.Verdict == results.Fail && c.Allowed && len(doubts) > 0:
			unsure = append(unsure, about(results.CheckUndecided, "could not be decided beside its allowed faults", strings.Join(doubts, "; ")))
		case c.Verdict == results.Fail && !c.Allowed:
			failed = append(failed, about(results.CheckFailed, "failed", c.Detail))
		case c.Verdict == results.NotExercised && c.Required && whole:
			unsure = append(unsure, about(check.WhyNotExercised(name, m), "is required and was not exercised", c.Detail))
		case c.Verdict == results.Inconclusive && !s.Partial:
			unsure = append(unsure, about(cmp.Or(ours, results.CheckUndecided), "could not be decided", c.Detail))
		}
		s.Checks = append(s.Checks, c)
	}
	s.Failure, s.Margins = failureOf(s.Checks, m), Margins(r, p.Scenario)
	for _, t := range thresholdsOf(p.Scenario, *s) {
		got, kind := judgeThreshold(t, narrow(t, p, r), r, !whole)
		reason := results.Reason{Kind: kind, Figure: got.Figure, Text: fmt.Sprintf("%s must be %s, and was %s.", got.Figure, got.Limit, got.Value)}
		if got.Verdict == results.Fail {
			failed, s.Failure = append(failed, reason), cmp.Or(s.Failure, results.OverThreshold)
		} else if got.Verdict != results.Pass && whole {
			unsure = append(unsure, reason)
		}
		s.Thresholds = append(s.Thresholds, got)
	}
	s.SetReasons(slices.Concat(failed, doubts(r, p), unsure)...)
	switch {
	case len(failed) > 0:
		s.Verdict = results.Fail
	case len(s.Reasons) > 0 || s.Partial:
		s.Verdict = results.Inconclusive
	default:
		s.Verdict = results.Pass
	}
}

// thresholdsOf lists all the thresholds that a run is held to.
func thresholdsOf(run scenarios.Scenario, s results.Summary) []scenarios.Threshold {
	// A relay whose memory was not read is either ideal, or runs on the real machine, which then sets the limit itself.
	if run.Machine.Memory > 0 && s.Relay != nil && s.Relay.PeakRSS > 0 {
		return append(slices.Clip(run.Thresholds), run.Machine.MemoryLimit())
	}
	return run.Thresholds
}

// failureOf says in which way the checks failed, if they did. A relay that misses its service levels often fails other checks
// with them. That is all one slowness, unless one of those has a violation that overload cannot explain.
func failureOf(checks []results.Check, m results.Measurements) (failure results.Failure) {
	for _, c := range checks {
		switch {
		case c.Verdict != results.Fail || c.Allowed:
		case c.Name == results.ServiceIsTimely:
			failure = results.TooSlow
		case check.BeyondOverload(c, m):
			return results.BrokeARule
		default:
			failure = cmp.Or(failure, results.BrokeARule)
		}
	}
	return failure
}

// Proven reports whether the measurements hold a violation that fails a run of that plan, however little else of it is made.
// Slowness is not one, since the health of a run is measured only under its load.
func Proven(m results.Measurements, p *plan.Plan) bool {
	return slices.ContainsFunc(results.CheckNames(), func(name results.CheckName) bool {
		c, _ := judgeCheck(name, m, p, true)
		return c.Verdict == results.Fail && !c.Allowed && c.Violations > m.Evidence[name].Slow
	})
}

// judgeCheck sets what a check found against the run's health. The kind is set if that health left it inconclusive.
func judgeCheck(name results.CheckName, m results.Measurements, p *plan.Plan, partial bool) (results.Check, results.ReasonKind) {
	own := health.Of(m)
	c, ours := own.Review(func(m results.Measurements) results.Check { return check.Judge(name, m) })
	if c.Provoked = c.Verdict == results.Fail && check.Provoked(name, own.WithoutLag()); c.Provoked {
		for _, cell := range slices.Sorted(maps.Keys(m.Evidence[name].Cells)) {
			c.Faults = append(c.Faults, name.In(cell))
		}
	}
	allowances := p.Scenario.AllowFail
	c.Required, c.Allowed = check.Required(p, name), len(allowances.Cells(name)) > 0
	switch needs := check.Lacks(p, name); {
	case partial && c.Verdict == results.Fail && c.Violations == 0:
		// A share or a percentile of part of a run is no proof about the whole.
		c.Verdict, c.Detail = results.Inconclusive, "so far, "+c.Detail
	case c.Verdict == results.NotExercised && needs != "":
		c.Detail = "needs " + needs
	case c.Verdict == results.Pass && c.Allowed:
		c.Detail += "; it is allowed to fail, and did not"
	case c.Verdict == results.Fail && c.Allowed && !c.Provoked:
		c.Allowed = false
		c.Detail += "; an allowance covers only what the run brought about on purpose"
	case c.Verdict == results.Fail && c.Allowed:
		if fresh := allowances.Lacking(c.Faults); len(fresh) > 0 {
			c = newFaultsFirst(c, fresh)
		}
	}
	return c, ours
}

// newFaultsFirst words a failed check for those of its faults that are not allowed, and puts their witnesses first.
func newFaultsFirst(c results.Check, fresh []results.CheckName) results.Check {
	var first, known []results.Witness
	for _, w := range c.Witnesses {
		if slices.Contains(fresh, c.Name.In(w.Cell)) {
			first = append(first, w)
		} else {
			known = append(known, w)
		}
	}
	c.Allowed, c.Witnesses = false, append(first, known...)
	c.Detail = fmt.Sprintf("%s; no allowance covers %s", c.Witnesses[0].What, strings.ReplaceAll(results.Allowances(fresh).String(), ",", ", "))
	return c
}

// closeLedger releases the debts that were open when a run was cut off without a word, as it is by a kill or the loss of a worker.
func closeLedger(s *results.Summary) {
	s.Ledger = maps.Clone(s.Ledger)
	for debt, b := range s.Ledger {
		if open := b.Open(); s.Partial && open > 0 {
			b.Released += open
			s.Ledger[debt], s.Excused[results.RunEnded] = b, s.Excused[results.RunEnded]+open
		}
	}
}

// doubts are the reasons why no pass of this run could be trusted.
func doubts(r *results.Result, p *plan.Plan) []results.Reason {
	m := r.Measurements
	_, withheld := offered(m.Counters)
	reasons := slices.Concat(m.Doubts, withheld)
	if own := health.Of(m); own.Behind() && !p.Backdrop {
		reasons = append(reasons, because(results.GeneratorBehind, fmt.Sprintf("The generator fell behind its schedule, by %s at p99. "+
			"That is not the relay's doing: give it more CPU, or a lighter load.", words.Duration(own.Lag()))))
	}
	unserved := func(what string, n int64) {
		if n > 0 && !r.Summary.Partial {
			reasons = append(reasons, because(results.Unserved, fmt.Sprintf("%s: %s.", what, words.Count(n))))
		}
	}
	unserved("Envelopes that the relay never acknowledged", m.Counters[results.EnvelopesUnacked])
	unserved("Devices that never connected", int64(r.Summary.Devices)-m.Counters[results.DevicesConnected])
	unserved("Devices that connected, and never finished catching up", m.Counters[results.NeverCaughtUp])
	return reasons
}

func because(kind results.ReasonKind, text string) results.Reason {
	return results.Reason{Kind: kind, Text: text}
}
