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

// Breached returns the reason to stop the load if a threshold calls for that, or nil. waiting holds the ages of unacknowledged envelopes.
// They count as acks of that age, so that the load also stops for a relay which has stopped answering.
func Breached(s scenarios.Scenario, m results.Measurements, waiting results.Histogram) *results.Reason {
	for _, t := range s.Thresholds {
		if bool(t.Abort) && overMax(t, m, waiting) {
			text := "The load was stopped early, because " + t.Figure.String() + " passed a threshold that aborts the run."
			return &results.Reason{Kind: results.StoppedByThreshold, Figure: t.Figure.String(), Text: text}
		}
	}
	return nil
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
