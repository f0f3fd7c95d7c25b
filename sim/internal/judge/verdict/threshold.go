package verdict

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/excuse"
)

const (
	notMeasured = "not measured"
	ownLag      = ", which the generator's own lag could explain"
)

// judgeThreshold holds one figure to its limits. partial says that the measurements are of only part of the run.
func judgeThreshold(t scenarios.Threshold, in narrowed, r *results.Result, partial bool) results.Threshold {
	m := r.Measurements
	var limits []string
	if t.Min != nil {
		limits = append(limits, "at least "+t.Min.String())
	}
	if t.Max != nil {
		limits = append(limits, "at most "+t.Max.String())
	}
	out := results.Threshold{Figure: t.Figure.String(), Limit: strings.Join(limits, " and ")}
	if t.During != "" {
		out.Figure += " during " + t.During
	}
	switch {
	case t.Figure.Name != "" || cmp.Or(t.Max, t.Min).IsShare:
		out.Verdict, out.Value = judgeReading(t, in, r, partial)
	case t.Figure.Counter != "":
		out.Verdict, out.Value = judgeCounter(t, m, partial)
	default:
		out.Verdict, out.Value = judgeLatency(t, in, m, partial)
	}
	if m.Aborted == out.Figure && bool(t.Abort) && out.Verdict != results.Fail {
		// The breach was proven when it stopped the load, partly by envelopes that are in no histogram as they have no ack.
		out.Verdict, out.Value = results.Fail, "over that when it stopped the run"
	}
	if out.Verdict == results.Fail && t.Max != nil && piledUp(t.Figure, m) {
		out.Verdict, out.Value = results.Inconclusive, out.Value+ownLag
	}
	return out
}

// piledUp reports whether a figure is a latency that may have been spent waiting for a generator that stayed behind.
func piledUp(f scenarios.Figure, m results.Measurements) bool {
	return f.Measure != "" && f.Measure != results.Lag && excuse.Behind(m)
}

func judgeCounter(t scenarios.Threshold, m results.Measurements, partial bool) (results.Verdict, string) {
	n := m.Counters[t.Figure.Counter]
	value, idle := words.Count(n), nothingToCount(t.Figure.Counter, m)
	switch {
	case t.Max != nil && n > t.Max.Value:
		return results.Fail, value // a counter only grows, so part of a run proves this
	case idle == results.HealthProbes.Spec().Occasion.Lacking:
		return results.Inconclusive, notMeasured + ", as " + idle
	case partial:
		return results.Inconclusive, value
	case t.Min != nil && n < t.Min.Value:
		return results.Fail, value
	case idle != "":
		return results.Inconclusive, notMeasured + ", as " + idle
	}
	return results.Pass, value
}

func judgeLatency(t scenarios.Threshold, in narrowed, m results.Measurements, partial bool) (results.Verdict, string) {
	h, p := m.Histograms[in.measure(t.Figure.Measure)], t.Figure.Percentile
	have, need := h.Count(), samplesNeeded(p)
	if have == 0 {
		return results.Inconclusive, fmt.Sprintf("%s: it has no samples, and needs %s", notMeasured, words.Count(need))
	}
	value := words.Duration(h.Percentile(p))
	least, most := percentileRange(h, p)
	over := t.Max != nil && least > time.Duration(t.Max.Value)
	under := t.Min != nil && most < time.Duration(t.Min.Value)
	switch {
	case over && t.Figure.Measure != results.Lag && least-excuse.OwnDelay(m.Histograms[results.Lag], in.lagPercentile(p)) <= time.Duration(t.Max.Value):
		return results.Inconclusive, value + ownLag
	case over && m.Aborted == t.Figure.String() && in == wholeRun:
		return results.Fail, value
	case partial:
		return results.Inconclusive, value
	case over || under:
		return results.Fail, value
	case have < need:
		return results.Inconclusive, fmt.Sprintf("%s on too few samples: it has %s of the %s that it needs, so %s more are needed",
			value, words.Count(have), words.Count(need), words.Count(need-have))
	}
	return results.Pass, value
}
