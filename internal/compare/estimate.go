package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"wealdsim/results"
)

const (
	minRuns = 6
	// missRisk is the chance of missing a worsening of the size that is called detectable.
	missRisk = 0.05
	// leastLarge is the least worsening that counts as large, however small the tolerance.
	leastLarge = 0.1
)

// logs returns the logarithms of some values. On that scale a change by some share is the same step for any figure.
func logs(values []float64) []float64 {
	all := make([]float64, len(values))
	for i, v := range values {
		all[i] = math.Log(v)
	}
	return all
}

func centre(values []float64) float64 { return stat.Mean(logs(values), nil) }

// spread returns the standard error of the step between a figure's sides, and its degrees of freedom:
// those of a t-test on the pairs' differences, or else of Welch's.
func spread(f *results.Figure, paired bool) (standardError, freedom float64) {
	base, changed := logs(f.Base), logs(f.New)
	n, m := float64(len(base)), float64(len(changed))
	if paired {
		for i := range changed {
			changed[i] -= base[i]
		}
		return math.Sqrt(stat.Variance(changed, nil) / n), n - 1
	}
	a, b := stat.Variance(base, nil)/n, stat.Variance(changed, nil)/m
	if a+b == 0 {
		return 0, n + m - 2 // as in virtual time
	}
	return math.Sqrt(a + b), (a + b) * (a + b) / (a*a/(n-1) + b*b/(m-1))
}

// estimate calls a figure worse or better only if its interval excludes no change, and the change is beyond what is allowed.
// risk is that of each end of the interval.
func estimate(f *results.Figure, paired bool, risk float64, allowed Allowance) {
	f.Verdict = results.TooFewRuns
	if len(f.Base) == 0 || len(f.New) == 0 {
		return
	}
	step := centre(f.New) - centre(f.Base)
	f.Change, f.Tolerance = math.Expm1(step), max(allowed.Share, max(allowed.Floor, allowed.Spill)/math.Exp(centre(f.Base)))
	runs := min(len(f.Base), len(f.New))
	if runs < minRuns {
		return
	}
	standardError, freedom := spread(f, paired)
	t := distuv.StudentsT{Sigma: 1, Nu: freedom}
	margin := standardError * t.Quantile(1-risk)
	needed, large := max(margin, math.Log1p(f.Tolerance)), math.Log1p(max(2*f.Tolerance, leastLarge))
	f.Low, f.High = math.Expm1(step-margin), math.Expm1(step+margin)
	f.Detectable = math.Expm1(needed + standardError*t.Quantile(1-missRisk))
	switch {
	case step > needed:
		f.Verdict = results.Worse
	case -step > needed:
		f.Verdict = results.Better
	case step+margin > large:
		// An interval that is narrower than a large worsening cannot span both that and no change.
		narrower := 2 * standardError * distuv.UnitNormal.Quantile(1-risk) / large
		f.Verdict, f.RunsNeeded = results.Undecided, max(int(math.Ceil(float64(runs)*narrower*narrower))+3, runs+3)
	default:
		f.Verdict = results.Same
	}
}

// minTrimmed is the fewest pairs of which two can be spared.
const minTrimmed = 8

// retry gives an undecided figure a second test, Yuen's, in which its highest and its lowest pair count as their neighbours. One stall of a disk
// moves work into the next second, and can so widen a cost's interval that even a doubling is not proved. The test can only find a figure worse.
func retry(f *results.Figure, risk float64) {
	if f.Verdict != results.Undecided {
		return
	}
	steps, n := logs(f.New), len(f.New)
	for i, base := range logs(f.Base) {
		steps[i] -= base
	}
	slices.Sort(steps)
	step := stat.Mean(steps[1:n-1], nil)
	steps[0], steps[n-1] = steps[1], steps[n-2]
	standardError := stat.StdDev(steps, nil) * math.Sqrt(float64(n-1)/float64((n-2)*(n-3)))
	margin := standardError * distuv.StudentsT{Sigma: 1, Nu: float64(n - 3)}.Quantile(1-risk)
	if step > max(margin, math.Log1p(f.Tolerance)) {
		f.Verdict, f.RunsNeeded = results.Worse, 0
		f.Change, f.Low, f.High = math.Expm1(step), math.Expm1(step-margin), math.Expm1(step+margin)
	}
}
