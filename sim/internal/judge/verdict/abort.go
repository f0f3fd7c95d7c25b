package verdict

import (
	"slices"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/health"
	"wealdsim/sim/internal/judge/policy"
)

// Aborts reports whether the scenario has a threshold that stops the load.
func Aborts(s scenarios.Scenario) bool {
	return slices.ContainsFunc(s.Thresholds, func(t scenarios.Threshold) bool { return bool(t.Abort) })
}

// Breached returns the figure of a threshold that stops the run, or "". waiting holds the ages of
// unacknowledged envelopes: they count as acks of that age, so that a relay which has stopped answering is spared too.
func Breached(s scenarios.Scenario, m results.Measurements, waiting results.Histogram) string {
	for _, t := range s.Thresholds {
		if bool(t.Abort) && overMax(t, m, waiting) {
			return t.Figure.String()
		}
	}
	return ""
}

func overMax(t scenarios.Threshold, m results.Measurements, waiting results.Histogram) bool {
	if t.Figure.Counter != "" {
		return m.Counters[t.Figure.Counter] > t.Max.Value
	}
	h := m.Histograms[t.Figure.Measure]
	if t.Figure.Measure == results.Ack {
		h = h.Merge(waiting)
	}
	return h.Count() >= policy.FewestSamples && excess(t, h) > health.Of(m).OwnDelay(t.Figure.Percentile)
}

// AbortedBy is the reason that a result gives when the threshold on that figure stopped the load.
func AbortedBy(figure string) *results.Reason {
	text := "The load was stopped early, because " + figure + " passed a threshold that aborts the run."
	return &results.Reason{Kind: results.StoppedByThreshold, Figure: figure, Text: text}
}
