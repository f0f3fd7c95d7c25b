package compare

import (
	"math"

	"golang.org/x/perf/benchmath"

	"wealdsim/results"
)

const (
	minRuns = 6
	// risk is the chance that a relay compared with itself is called worse in some gate.
	risk = 0.05
	// missRisk is the chance of missing a worsening of the size that is called detectable.
	missRisk = 0.05
)

// logs returns the logarithms of a side's values, plus shift. On that scale a change by some share is the same step for any figure.
func logs(values []float64, shift float64) *benchmath.Sample {
	shifted := make([]float64, len(values))
	for i, v := range values {
		shifted[i] = math.Log(v) + shift
	}
	return benchmath.NewSample(shifted, &benchmath.DefaultThresholds)
}

func centre(values []float64) float64 {
	return benchmath.AssumeNormal.Summary(logs(values, 0), 0.95).Center
}

// margin is how far the true step may lie from the one seen, with that risk on
// each side. It is the greatest error that Welch's t-test would not reject.
func margin(f *results.Figure, step, risk float64) float64 {
	low, high := 0.0, 20.0
	for range 40 {
		middle := (low + high) / 2
		// With no spread at all, as in virtual time, the test has a warning and no answer, and there is no margin.
		if c := benchmath.AssumeNormal.Compare(logs(f.Base, step+middle), logs(f.New, 0)); len(c.Warnings) == 0 && c.P > 2*risk {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// estimate calls a figure worse or better only if its interval excludes no change, and the change is beyond the tolerance.
func estimate(f *results.Figure, risk, tolerance float64) {
	f.Verdict = results.TooFewRuns
	if len(f.Base) == 0 || len(f.New) == 0 {
		return
	}
	step := centre(f.New) - centre(f.Base)
	f.Change = math.Expm1(step)
	if min(len(f.Base), len(f.New)) < minRuns {
		return
	}
	m, allowed := margin(f, step, risk), math.Log1p(tolerance)
	f.Low, f.High = math.Expm1(step-m), math.Expm1(step+m)
	f.Detectable = math.Expm1(max(m, allowed) + margin(f, step, missRisk))
	switch {
	case step > max(m, allowed):
		f.Verdict = results.Worse
	case -step > max(m, allowed):
		f.Verdict = results.Better
	default:
		f.Verdict = results.Same
	}
}
