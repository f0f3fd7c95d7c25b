package diagnose

import (
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/check"
)

// reason is the first that the verdict gives. That a threshold stopped the load is less telling than the figure that passed it.
func (q inquiry) reason() string {
	if q.Summary.NotMade && q.Failure != nil {
		return words.Clause(words.Plain(q.Failure.Error()))
	}
	for i, r := range q.Summary.Why {
		if r.Kind != results.StoppedByThreshold || i == len(q.Summary.Why)-1 {
			return words.Clause(r.Text)
		}
	}
	return "the run did not pass"
}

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

// failedThreshold names the figure of a failed threshold that passes the test, or returns "".
func (q inquiry) failedThreshold(test func(scenarios.Figure) bool) string {
	for _, t := range q.Summary.Thresholds {
		var f scenarios.Figure
		if t.Verdict == results.Fail && f.UnmarshalText([]byte(t.Figure)) == nil && test(f) {
			return t.Figure
		}
	}
	return ""
}

func anyFigure(scenarios.Figure) bool { return true }

// violated reports whether a check caught the relay breaking a promise, which no slowness of the generator explains.
func (q inquiry) violated() bool {
	return q.failed(func(c results.Check) bool { return c.Violations > q.Measurements.Evidence[c.Name].Slow }) != nil
}

// provenSlow reports whether a whole run was too slow, or failed a latency threshold. Such a verdict already allows for the generator's lag.
func (q inquiry) provenSlow() bool {
	latency := func(f scenarios.Figure) bool { return f.Measure != "" && f.Measure != results.Lag }
	return !q.Summary.Partial && (q.Summary.Failure == results.TooSlow || q.failedThreshold(latency) != "")
}

func (q inquiry) relayAtFault() bool { return q.violated() || q.provenSlow() }

// strained reports whether the run shows any of the signs of a shortage.
func (q inquiry) strained() bool {
	n := q.counters
	unserved := n[results.EnvelopesUnacked] + n[results.EnvelopesWithheld] + n[results.FramesWithheld] + n[results.NeverCaughtUp]
	slow := func(f scenarios.Figure) bool {
		return f.Name == "" && !strings.HasSuffix(string(f.Measure), string(results.Impaired))
	}
	return unserved > 0 || q.Summary.NotMade || n[results.DevicesConnected] < int64(q.Summary.Devices) || q.Measurements.Excused[results.GeneratorDelay] > 0 ||
		q.Summary.HasReason(results.GeneratorBehind, results.OwnLag) || q.failedThreshold(slow) != "" || q.failed(func(results.Check) bool { return true }) != nil
}

// waited reports whether long waits are why the run did not pass.
func (q inquiry) waited() bool {
	timed := func(c results.Check) bool {
		return q.Measurements.Evidence[c.Name].Slow > 0 && c.Verdict != results.Pass
	}
	return q.provenSlow() || slices.ContainsFunc(q.Summary.Checks, timed) || (q.strained() && !q.keptOut() && !q.violated())
}

func (q inquiry) brokenRule() *finding {
	return q.broken(q.failed(func(c results.Check) bool { return !check.LoadSensitive(c.Name, q.Clues.Scenario) }))
}

func (q inquiry) brokenUnderLoad() *finding {
	if q.Running && q.Summary.Relay == nil && (!q.violated() || q.provenSlow()) {
		return nil
	}
	return q.broken(q.failed(func(c results.Check) bool { return c.Name != results.ServiceIsTimely || q.violated() }))
}

// broken gives the first witness of a failed check as evidence. It returns nil for no check.
func (q inquiry) broken(c *results.Check) *finding {
	if c == nil {
		return nil
	}
	d := &finding{What: "The relay broke the rule of " + string(c.Name) + ".", Evidence: c.Detail}
	if len(c.Witnesses) > 0 {
		d.Evidence = c.Witnesses[0].What
		if at := c.Witnesses[0].At; at != 0 && c.Witnesses[0].Part == "" { // a share fails at no one moment, and another part has another clock
			d.At = &at
		}
	}
	if faults := q.Summary.AllowancesFor(); faults != nil {
		d.Try, d.Command = sendWitness+" To carry on meanwhile, allow what failed by name.", q.again("--allow-fail "+faults.String())
	}
	return d
}

func (q inquiry) stopped() *finding {
	return when(q.Interrupted && q.Summary.Verdict != results.Fail, finding{})
}

// copyFailed finds a backup or a restore whose failure is what stopped the run.
func (q inquiry) copyFailed(killed bool) *finding {
	if s := q.Summary; s.Verdict == results.Fail || len(s.Why) == 0 || s.Why[0].Kind != results.FaultFailed {
		return nil
	}
	for _, c := range q.Measurements.Copies {
		if !c.Done && c.Killed == killed {
			return &finding{}
		}
	}
	return nil
}

func (q inquiry) tooLittleTested() *finding {
	switch s := q.Summary; {
	case s.Verdict != results.Inconclusive || s.Partial:
		return nil
	case q.Measurements.Excused[results.OutOfReach] > 0:
		d := &finding{Try: "Let the run reach the relay's storage, as the evidence says, or leave the files out.", Command: q.again("--set files=no")}
		if q.saw(results.FileElsewhere) && !q.has("--storage-via-target") && !q.has("--storage-host") {
			d.Try = "Name the relay's storage with --storage-host. If the relay keeps files in a folder, it signs URLs for its own WEALD_RELAY_LISTEN, so send them through the proxy."
			d.Command = q.again("--storage-via-target")
		}
		return d
	case len(q.Measurements.Doubts) > 0:
		return nil
	case s.HasReason(results.TooFewSamples):
		return &finding{Try: "Run for longer.", Command: q.again("--duration " + (4 * q.Clues.Scenario.Duration).String())}
	}
	return when(q.Summary.HasReason(results.CheckNotExercised, results.NotMeasured), finding{})
}

func (q inquiry) overLimit() *finding {
	figure := q.failedThreshold(anyFigure)
	return when(figure != "", finding{
		What: "Nothing gave out, but " + figure + " went past its threshold.", Command: "wealdsim compare FOLDER_THAT_PASSED " + q.inFolder(""),
	})
}

// unknown always fits. It leads with what failed.
func (q inquiry) unknown() *finding {
	lead := "The run did not pass"
	if figure := q.failedThreshold(anyFigure); figure != "" {
		lead = "The threshold on " + figure + " failed"
	}
	d := &finding{What: lead + ", and nothing that was measured ran out.", Evidence: q.cores(q.all).String(), Command: q.halved()}
	if q.provenSlow() {
		d.At = q.all.slow().start()
	}
	if d.Candidates = q.watchMore(d); d.Candidates != nil {
		d.What = lead + ", and this run could not see all of the relay and its database."
	} else if q.Summary.NotMade {
		return &finding{What: "The run could not be made.", Try: "Remove that cause, and run it again. Any logs are in the result folder."}
	}
	return d
}
