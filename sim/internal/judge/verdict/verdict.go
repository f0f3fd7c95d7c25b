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
	"wealdsim/sim/internal/judge/check"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/load/plan"
)

// Judge draws the summary's figures and verdicts from the measurements.
func Judge(r *results.Result, p *plan.Plan) {
	s, m := &r.Summary, r.Measurements
	Describe(r, p)
	s.Remarks, s.Excused = remarks(m), map[results.Excuse]int64{}
	maps.Copy(s.Excused, m.Excused)
	closeLedger(s)
	var failed, unsure []string
	// What one part of a run has not seen, another may have.
	whole := !s.Partial && s.Shard == nil
	s.Checks, s.Thresholds, s.Failure = nil, nil, ""
	for _, name := range results.CheckNames() {
		c := judgeCheck(name, r, p)
		switch doubts := m.Evidence[name].Doubts; {
		case c.Verdict == results.Fail && c.Allowed && len(doubts) > 0:
			unsure = append(unsure, fmt.Sprintf("%s could not be decided for healthy devices: %s.", name, strings.Join(doubts, "; ")))
		case c.Verdict == results.Fail && !c.Allowed:
			failed = append(failed, fmt.Sprintf("%s failed: %s.", name, c.Detail))
			if name != results.ServiceIsTimely {
				s.Failure = results.BrokeARule
			}
			s.Failure = cmp.Or(s.Failure, results.TooSlow)
		case c.Verdict == results.NotExercised && c.Required && whole:
			unsure = append(unsure, fmt.Sprintf("%s is required and was not exercised: %s.", name, c.Detail))
		case c.Verdict == results.Inconclusive && !s.Partial:
			unsure = append(unsure, fmt.Sprintf("%s could not be decided: %s.", name, c.Detail))
		}
		s.Checks = append(s.Checks, c)
	}
	for _, t := range p.Scenario.Thresholds {
		verdict := judgeThreshold(t, narrow(t, p), r, !whole)
		text := fmt.Sprintf("%s must be %s, and was %s.", verdict.Figure, verdict.Limit, verdict.Value)
		if verdict.Verdict == results.Fail {
			failed, s.Failure = append(failed, text), cmp.Or(s.Failure, results.OverThreshold)
		} else if verdict.Verdict != results.Pass && whole {
			unsure = append(unsure, text)
		}
		s.Thresholds = append(s.Thresholds, verdict)
	}
	s.Reasons = slices.Concat(failed, doubts(r), unsure)
	switch {
	case len(failed) > 0:
		s.Verdict = results.Fail
	case len(s.Reasons) > 0 || s.Partial:
		s.Verdict = results.Inconclusive
	default:
		s.Verdict = results.Pass
	}
}

func judgeCheck(name results.CheckName, r *results.Result, p *plan.Plan) results.Check {
	c := check.Judge(name, r.Measurements)
	c.Required, c.Allowed = check.Required(p, name), slices.Contains(p.Scenario.AllowFail, name)
	switch needs := check.Lacks(p, name); {
	case r.Summary.Partial && c.Verdict == results.Fail && c.Violations == 0:
		// A share or a percentile of part of a run is no proof about the whole.
		c.Verdict, c.Detail = results.Inconclusive, "so far, "+c.Detail
	case c.Verdict == results.NotExercised && needs != "":
		c.Detail = "needs " + needs
	case c.Verdict == results.Pass && c.Allowed:
		c.Detail += "; it is allowed to fail and now passes, so the allowance can go"
	case c.Verdict == results.Fail && c.Allowed && !check.Provoked(name, r.Measurements):
		c.Allowed = false
		c.Detail += "; the allowance covers only devices whose queue the run has filled"
	}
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
func doubts(r *results.Result) []string {
	m := r.Measurements
	_, withheld := offered(m.Counters)
	reasons := slices.Concat(m.Doubts, withheld)
	if excuse.Behind(m) {
		lag := m.Histograms[results.Lag].Percentile(99)
		reasons = append(reasons, fmt.Sprintf("The generator fell behind its schedule, by %s at p99. "+
			"That is not the relay's doing: give it more CPU, or a lighter load.", words.Duration(lag)))
	}
	if r.Summary.Partial {
		return reasons
	}
	if n := m.Counters[results.EnvelopesUnacked]; n > 0 {
		reasons = append(reasons, fmt.Sprintf("Envelopes that the relay never acknowledged: %s.", words.Count(n)))
	}
	if n := int64(r.Summary.Devices) - m.Counters[results.DevicesConnected]; n > 0 {
		reasons = append(reasons, fmt.Sprintf("Devices that never connected: %s.", words.Count(n)))
	}
	if n := m.Counters[results.NeverCaughtUp]; n > 0 {
		reasons = append(reasons, fmt.Sprintf("Devices that connected, and never finished catching up: %s.", words.Count(n)))
	}
	return reasons
}
