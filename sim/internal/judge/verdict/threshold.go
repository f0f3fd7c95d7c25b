package verdict

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/health"
)

const notMeasured = "not measured"

// judgeThreshold holds one figure to its limits. partial says that the measurements are of only part of the run.
// The kind is that of the reason which the threshold gives if it has not passed.
func judgeThreshold(t scenarios.Threshold, in narrowed, r *results.Result, partial bool) (results.Threshold, results.ReasonKind) {
	m := r.Measurements
	var limits []string
	if t.Min != nil {
		limits = append(limits, "at least "+t.Min.String())
	}
	if t.Max != nil {
		limits = append(limits, "at most "+t.Max.String())
	}
	out := results.Threshold{Figure: figureOf(t), Limit: strings.Join(limits, " and ")}
	// ours says that the generator's lag could explain a failure.
	kind, own, ours := results.NotMeasured, health.Of(m), false
	aborted := m.Aborted == out.Figure && bool(t.Abort)
	switch f := t.Figure; {
	case f.Name != "" || cmp.Or(t.Max, t.Min).IsShare:
		out.Verdict, out.Value = judgeReading(t, in, r, partial)
		ours = own.Behind() && !strings.HasPrefix(f.Name, "generator")
	case f.Counter != "":
		out.Verdict, out.Value = judgeCounter(t, m, partial)
	default:
		h := m.Histograms[in.measure(f.Measure)]
		out.Verdict, out.Value = judgeLatency(t, h, partial && !aborted)
		if kind = results.TooFewSamples; t.Max != nil && f.Measure != results.Lag {
			over := excess(t, h)
			ours = own.Behind() || (!aborted && over > 0 && over <= own.OwnDelay(in.lagPercentile(f.Percentile)))
		}
	}
	if aborted && out.Verdict != results.Fail {
		// The breach was proven when it stopped the load, partly by envelopes that are in no histogram as they have no ack.
		out.Verdict, out.Value = results.Fail, "over that when it stopped the run"
	}
	switch {
	case out.Verdict == results.Fail && own.DiskFull():
		out.Verdict, out.Value, kind = results.Inconclusive, out.Value+", with this machine's disk full", results.DiskFull
	case out.Verdict == results.Fail && ours:
		out.Verdict, out.Value, kind = results.Inconclusive, out.Value+", which the generator's own lag could explain", results.OwnLag
	case out.Verdict == results.Fail:
		kind = results.ThresholdFailed
	}
	return out, kind
}

func figureOf(t scenarios.Threshold) string {
	if t.During != "" {
		return t.Figure.String() + " during " + t.During
	}
	return t.Figure.String()
}

// excess is the least by which the latencies are over the threshold's maximum, whatever samples are still to come.
func excess(t scenarios.Threshold, h results.Histogram) time.Duration {
	least, _ := percentileRange(h, t.Figure.Percentile)
	return least - time.Duration(t.Max.Value)
}

func judgeCounter(t scenarios.Threshold, m results.Measurements, partial bool) (results.Verdict, string) {
	n := m.Counters[t.Figure.Counter]
	value, idle := words.Count(n), nothingToCount(t.Figure.Counter, m)
	switch {
	case t.Max != nil && n > t.Max.Value:
		return results.Fail, value // a counter only grows, so part of a run proves this
	case idle != "" && (t.Figure.Counter == results.HealthProbes || t.Figure.Counter == results.HealthProbesFailed):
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

func judgeLatency(t scenarios.Threshold, h results.Histogram, partial bool) (results.Verdict, string) {
	p := t.Figure.Percentile
	have, need := h.Count(), SamplesNeeded(p)
	if have == 0 {
		return results.Inconclusive, fmt.Sprintf("%s: it has no samples, and needs %s", notMeasured, words.Count(need))
	}
	value := words.Duration(h.Percentile(p))
	least, most := percentileRange(h, p)
	over := t.Max != nil && least > time.Duration(t.Max.Value)
	under := t.Min != nil && most < time.Duration(t.Min.Value)
	switch {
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
