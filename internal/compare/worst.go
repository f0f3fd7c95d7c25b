package compare

import (
	"fmt"
	"slices"

	"wealdsim/results"
)

// atWorst is a figure with a value for the spoiled runs too. A comparison fails on the sound runs alone, but must also pass on these.
// The generator and its host only add to a figure, so a disturbed run that served its whole load keeps its own value, as an upper bound.
// Any other counts as its side's worst sound run, or as itself if it is a new run and was worse still.
func (f figure) atWorst(base, changed Side, paired bool, of results.Figure) results.Figure {
	own := func(r *results.Result) float64 { return slices.Max(append(f.readAll(Side{r}).values, 0)) }
	bounded := func(r *results.Result) bool {
		return standingOf(r) == disturbed && !unfinished(r.Summary) && own(r) > 0
	}
	worstBase, worstNew := slices.Max(of.Base), slices.Max(of.New)
	var before, after []float64
	for i, r := range base {
		v := own(r)
		sharedNoise := paired && bounded(r) && bounded(changed[i])
		if !isSound(r) && !sharedNoise && (v == 0 || v > worstBase) {
			v = worstBase
		}
		before = append(before, v)
	}
	for _, r := range changed {
		v := own(r)
		if !isSound(r) && !bounded(r) {
			v = max(v, worstNew)
		}
		after = append(after, v)
	}
	for i := 0; paired && i < len(before); i++ {
		if before[i] == 0 || after[i] == 0 {
			before[i], after[i] = 0, 0
		}
	}
	unmeasured := func(v float64) bool { return v == 0 }
	return results.Figure{Base: slices.DeleteFunc(before, unmeasured), New: slices.DeleteFunc(after, unmeasured)}
}

// spoiled accounts for the runs that gave no figures. doubts are set if those of the new side may hide more than slowness.
func spoiled(base, changed Side) (doubts, warnings []string) {
	var cut [2]int
	for i, side := range []Side{base, changed} {
		runs := side.only(disturbed)
		if len(runs) == 0 {
			continue
		}
		warnings = append(warnings, fmt.Sprintf("%d of the %d %s runs were spoiled on the generator's side, which is not held against the relay: %s",
			len(runs), len(side), [...]string{"base", "new"}[i], why(runs[0].Summary)))
		cut[i] = len(slices.DeleteFunc(runs, onlySlowed))
	}
	if cut[1]*len(base) > cut[0]*len(changed) {
		doubts = append(doubts, fmt.Sprintf("%d of the %d new runs left load unserved or a check undecided, and %d of the %d base runs. "+
			"The generator's side may be the cause, but so may a relay that hung. Run them again on a quiet machine.",
			cut[1], len(changed), cut[0], len(base)))
	}
	return doubts, warnings
}
