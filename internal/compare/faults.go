package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/combin"

	"wealdsim/results"
)

// A fault that both sides have is worse if luck would so seldom give the new side that many of the runs with it,
// and undecided if luck would do so no more often than suspicious.
const (
	faultRisk  = 0.05
	suspicious = 0.2
)

// brokeDown names the fault of a run that the relay did not see through.
const brokeDown = "hung, crashed or inconclusive"

// finding is a fault with what one run showed of it. A run that could not tell is Inconclusive.
type finding struct {
	name, detail string
	verdict      results.Verdict
}

// findings are a run's verdicts. A failure that a new run was told to carry is not held against it.
func findings(r *results.Result, isNew bool) []finding {
	s := r.Summary
	all := []finding{{brokeDown, why(s), results.Pass}}
	switch stands := standingOf(r); {
	case stands == broken, stands == sound && s.Verdict == results.Fail && unfinished(s) && !swamped(r):
		all[0].verdict = results.Fail
	case stands == disturbed:
		all[0].verdict = results.Inconclusive
	}
	for _, c := range s.Checks {
		if c.Verdict == results.Fail && c.Allowed && isNew {
			continue
		}
		all = append(all, finding{string(c.Name), c.Detail, c.Verdict})
	}
	for _, t := range s.Thresholds {
		all = append(all, finding{t.Figure + " " + t.Limit, "it was " + t.Value, t.Verdict})
	}
	return all
}

// compareFaults judges each check, threshold and breakdown that failed in some run by how often it did so on each side.
func compareFaults(base, changed Side) (all []results.Recurrence) {
	for _, r := range slices.Concat(changed, base) {
		for _, f := range findings(r, slices.Contains(changed, r)) {
			if f.verdict != results.Fail || slices.ContainsFunc(all, func(o results.Recurrence) bool { return o.Name == f.name }) {
				continue
			}
			fault := results.Recurrence{
				Name: f.name, Detail: strings.TrimRight(f.detail, "."), Base: verdicts(base, f.name, false), New: verdicts(changed, f.name, true),
			}
			fault.Verdict = judgeFault(fault)
			all = append(all, fault)
		}
	}
	return all
}

// verdicts are what each run showed of one fault. A run that was cut short clears a relay of nothing.
func verdicts(side Side, name string, isNew bool) (all []results.Verdict) {
	for _, r := range side {
		v := results.Pass
		if r.Summary.Partial {
			v = results.Inconclusive
		}
		for _, f := range findings(r, isNew) {
			if f.name == name && v != results.Fail && (f.verdict == results.Fail || f.verdict == results.Inconclusive) {
				v = f.verdict
			}
		}
		all = append(all, v)
	}
	return all
}

// failures counts the runs that failed, and those that could tell.
func failures(runs []results.Verdict) (failed, of int) {
	for _, v := range runs {
		if v == results.Fail {
			failed++
		}
		if v != results.Inconclusive {
			of++
		}
	}
	return failed, of
}

func judgeFault(f results.Recurrence) results.Change {
	b, ofBase := failures(f.Base)
	n, ofNew := failures(f.New)
	switch luck := fisher(n, ofNew, b, ofBase); {
	case n == 0 && ofNew > 0:
		return results.Better
	case n == 0:
		return results.Same
	case luck <= faultRisk, b == 0 && 2*ofBase >= len(f.Base):
		return results.Worse
	case luck <= suspicious, b == 0, f.Name == brokeDown && n*ofBase > b*ofNew:
		return results.Undecided
	}
	return results.Same
}

// fisher is the chance that n or more of all the failures fall on the new side if the sides are alike: Fisher's exact test, one-sided.
func fisher(n, ofNew, b, ofBase int) (p float64) {
	ways := func(of, k int) float64 { return combin.LogGeneralizedBinomial(float64(of), float64(k)) }
	for k := n; k <= min(ofNew, n+b); k++ {
		p += math.Exp(ways(ofNew, k) + ways(ofBase, n+b-k) - ways(ofNew+ofBase, n+b))
	}
	return p
}

func faultText(f results.Recurrence) string {
	b, ofBase := failures(f.Base)
	n, ofNew := failures(f.New)
	subject := f.Name + " fails"
	if f.Name == brokeDown {
		subject = "The relay hung, crashed or left the run inconclusive"
	}
	return fmt.Sprintf("%s in %d of %d new runs and in %d of %d base runs: %s.", subject, n, ofNew, b, ofBase, f.Detail)
}
