package verdict

import (
	"slices"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/check"
)

// abortSamples is how many latencies a percentile needs before it may stop a run.
const abortSamples = 20

func judgeThreshold(t scenarios.Threshold, m results.Measurements, partial bool) results.Threshold {
	var limits []string
	if t.Min != nil {
		limits = append(limits, "at least "+t.Min.String())
	}
	if t.Max != nil {
		limits = append(limits, "at most "+t.Max.String())
	}
	out := results.Threshold{Figure: t.Figure.String(), Limit: strings.Join(limits, " and "), Verdict: results.Inconclusive}
	value, own := m.Counters[t.Figure.Counter], int64(0)
	if out.Value = words.Count(value); t.Figure.Counter == "" {
		h := m.Histograms[t.Figure.Measure]
		latency := h.Percentile(t.Figure.Percentile)
		value, own, out.Value = int64(latency), int64(check.OwnDelay(m.Histograms[results.Lag], t.Figure.Percentile)), words.Duration(latency)
		if len(h) == 0 {
			out.Value = "not measured"
			return out
		}
	}
	switch over := t.Max != nil && value > t.Max.Value; {
	case m.Aborted == out.Figure && bool(t.Abort):
		if out.Verdict = results.Fail; !over {
			out.Value = "over that when it stopped the run"
		}
	case over && value-own <= t.Max.Value:
		out.Value += ", which the generator's own lag could explain"
	case over && (!partial || t.Figure.Counter != ""):
		out.Verdict = results.Fail
	case partial:
	case t.Min != nil && value < t.Min.Value:
		out.Verdict = results.Fail
	default:
		out.Verdict = results.Pass
	}
	return out
}

// Aborts reports whether the scenario has a threshold that stops the load.
func Aborts(s scenarios.Scenario) bool {
	return slices.ContainsFunc(s.Thresholds, func(t scenarios.Threshold) bool { return bool(t.Abort) })
}

// Breached returns the figure of a threshold that stops the run, or "". waiting holds the ages of
// unacknowledged envelopes: they count as acks of that age, so that a relay which has stopped answering is spared too.
func Breached(s scenarios.Scenario, m results.Measurements, waiting results.Histogram) string {
	for _, t := range s.Thresholds {
		if !t.Abort {
			continue
		}
		h := m.Histograms[t.Figure.Measure]
		if t.Figure.Measure == results.Ack {
			h = h.Merge(waiting)
		}
		latency := h.Percentile(t.Figure.Percentile) - check.OwnDelay(m.Histograms[results.Lag], t.Figure.Percentile)
		if m.Counters[t.Figure.Counter] > t.Max.Value || (h.Count() >= abortSamples && latency > time.Duration(t.Max.Value)) {
			return t.Figure.String()
		}
	}
	return ""
}

// AbortedBy is the reason that a result gives when the threshold on that figure stopped the load.
func AbortedBy(figure string) string {
	return "The load was stopped early, because " + figure + " passed a threshold that aborts the run."
}
