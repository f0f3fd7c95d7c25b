package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/check"
)

// failed is the failed check that passes the test and has the earliest witness, or nil.
func (q inquiry) failed(test func(results.Check) bool) (first *results.Check) {
	for _, c := range q.Summary.Checks {
		if c.Verdict != results.Fail || c.Allowed || !test(c) {
			continue
		}
		if first == nil || (len(c.Witnesses) > 0 && (len(first.Witnesses) == 0 || c.Witnesses[0].At < first.Witnesses[0].At)) {
			first = &c
		}
	}
	return first
}

// violated is a check that caught the relay breaking a promise, which no slowness of the generator explains.
func (q inquiry) violated() *results.Check {
	return q.failed(func(c results.Check) bool { return c.Violations > q.Measurements.Evidence[c.Name].Slow })
}

func (q inquiry) failedThreshold(test func(scenarios.Figure) bool) *results.Threshold {
	for _, t := range q.Summary.Thresholds {
		var f scenarios.Figure
		if t.Verdict == results.Fail && f.UnmarshalText([]byte(t.Figure)) == nil && test(f) {
			return &t
		}
	}
	return nil
}

// provenSlow reports whether a whole run was too slow, or failed a latency threshold. Such a verdict already allows for the generator's lag.
func (q inquiry) provenSlow() bool {
	latency := func(f scenarios.Figure) bool { return f.Measure != "" && f.Measure != results.Lag }
	return !q.Summary.Partial && (q.Summary.Failure == results.TooSlow || q.failedThreshold(latency) != nil)
}

// strained reports whether the run shows any of the signs of a shortage.
func (q inquiry) strained() bool {
	n := q.counters
	unserved := n[results.EnvelopesUnacked] + n[results.EnvelopesWithheld] + n[results.FramesWithheld] + n[results.NeverCaughtUp]
	slow := func(f scenarios.Figure) bool {
		return f.Name == "" && !strings.HasSuffix(string(f.Measure), string(results.Impaired))
	}
	return unserved > 0 || q.Summary.NotMade || n[results.DevicesConnected] < int64(q.Summary.Devices) || q.Summary.HasReason(results.GeneratorBehind) ||
		q.Measurements.Excused[results.GeneratorDelay] > 0 || q.failedThreshold(slow) != nil || q.failed(func(results.Check) bool { return true }) != nil ||
		slices.ContainsFunc(q.Summary.Thresholds, func(t results.Threshold) bool { return strings.Contains(t.Value, "own lag") })
}

// brokenRule finds a violation that no shortage could explain.
func (q inquiry) brokenRule() *results.Diagnosis {
	return q.broken(q.failed(func(c results.Check) bool { return !check.LoadSensitive(c.Name, q.Clues.Scenario) }))
}

// brokenUnderLoad blames the relay for a violation that a shortage could explain, when none was found.
// If a running relay was not watched, a shortage may have gone unseen, so mere slowness is not blamed on it here.
func (q inquiry) brokenUnderLoad() *results.Diagnosis {
	if q.Running && q.Summary.Relay == nil && (q.violated() == nil || q.provenSlow()) {
		return nil
	}
	return q.broken(q.failed(func(c results.Check) bool { return c.Name != results.ServiceIsTimely || q.violated() != nil }))
}

func (q inquiry) broken(c *results.Check) *results.Diagnosis {
	if c == nil {
		return nil
	}
	var all []string
	allowable := true
	for _, other := range q.Summary.Checks {
		if other.Verdict == results.Fail && !other.Allowed {
			all, allowable = append(all, string(other.Name)), allowable && check.Provoked(other.Name, q.Measurements)
		}
	}
	d := &results.Diagnosis{
		Cause: results.ByBrokenPromise, What: fmt.Sprintf("The relay broke the rule of %s.", c.Name), Evidence: c.Detail,
		Try: "Send the witness to the relay's makers, with the command that shows it.", Command: q.again(),
	}
	if allowable {
		d.Try = "Send the witness to the relay's makers. To carry on meanwhile, allow each failed check by name."
		d.Command = q.again("--allow-fail " + strings.Join(all, ","))
	}
	if len(c.Witnesses) > 0 {
		first := c.Witnesses[0]
		d.Evidence = first.What
		if first.At != 0 { // a percentile or a share fails at no one moment
			d.At = new(first.At)
		}
	}
	if d.Evidence == "" {
		d.Evidence = q.reason()
	}
	return d
}

func (q inquiry) stopped() *results.Diagnosis {
	if !q.Interrupted || q.Summary.Verdict == results.Fail {
		return nil
	}
	return &results.Diagnosis{
		Cause: results.ByNothing, What: "The run was stopped before its end.", Evidence: q.reason(),
		Try: "Run it again, and let it finish.", Command: q.again(),
	}
}

// tooLittleTested explains a calm run that is inconclusive since something that it requires did not happen often enough.
func (q inquiry) tooLittleTested() *results.Diagnosis {
	s := q.Summary
	idle := slices.ContainsFunc(s.Checks, func(c results.Check) bool { return c.Required && c.Verdict == results.NotExercised })
	few := slices.ContainsFunc(s.Thresholds, func(t results.Threshold) bool { return t.Verdict == results.Inconclusive })
	if s.Verdict != results.Inconclusive || s.Partial || q.strained() {
		return nil
	}
	d := &results.Diagnosis{
		Cause: results.ByNothing, What: "Nothing gave out, but the run did not measure all that its scenario requires.", Evidence: q.reason(),
		Try: "Give the run what the evidence says that it lacks, or take that requirement out of the scenario.", Command: q.again(),
	}
	switch {
	case q.Measurements.Excused[results.OutOfReach] > 0: // this is one of the run's doubts too, so it comes before them
		d.Try, d.Command = "Let the run reach the relay's storage, as the evidence says, or leave the files out.", q.again("--set files=no")
	case len(q.Measurements.Doubts) > 0 || (!idle && !few):
		return nil
	case strings.Contains(d.Evidence, "sample"):
		d.Try, d.Command = "Run for longer.", q.again("--duration "+(4*q.Clues.Scenario.Duration).String())
	}
	return d
}

// overLimit explains a run that showed no strain, and only exceeded a threshold on a cost, a share or a recovery.
func (q inquiry) overLimit() *results.Diagnosis {
	t := q.failedThreshold(func(scenarios.Figure) bool { return true })
	if t == nil || q.strained() {
		return nil
	}
	d := &results.Diagnosis{
		Cause: results.ByNothing, What: fmt.Sprintf("Nothing gave out, but %s went past its threshold.", t.Figure), Evidence: q.reason(),
		Try: "See which figures have moved since a run that passed.",
	}
	if q.Folder != "" {
		d.Command = "wealdsim compare FOLDER_THAT_PASSED " + words.ShellWord(q.Folder)
	}
	return d
}
