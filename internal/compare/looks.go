package compare

import (
	"math"
	"slices"

	"wealdsim/results"
)

// The chance that a relay which is compared with itself is called worse in some gate.
const (
	// unpairedRisk is for runs that took turns, and are looked at once.
	unpairedRisk = 0.05
	// pairedRisk is for all the looks at pairs together. The last look has half of it, the first a quarter, the next an eighth, and so on.
	pairedRisk = 0.02
)

// Look says whether the runs are looked at after so many pairs, before time is up, and with what risk.
// Looks come after 6, 9, 14, 21 pairs, and so on. They are fixed beforehand, and their risks add up to no more than is allowed.
func Look(pairs int) (risk float64, due bool) {
	at, risk := minRuns, pairedRisk/4
	for at < pairs {
		at, risk = int(math.Ceil(1.5*float64(at))), risk/2
	}
	return risk, at == pairs
}

// Enough reports whether so many pairs can give a verdict at all.
func Enough(pairs int) bool { return pairs >= minRuns }

// Answered reports whether more runs would be wasted: it passes with every gate decided that must be, or it fails.
// A failure waits for the costs of the other kinds of work, so that one comparison names every regression.
func Answered(c *results.Comparison) bool {
	open := func(f results.Figure) bool {
		undecided := f.Verdict == results.Undecided || (f.Verdict == results.TooFewRuns && len(f.New) > 0)
		return f.Gates && !f.Lenient && undecided && (c.Verdict == results.Pass || f.Subject != "")
	}
	return c.Verdict != results.Inconclusive && !slices.ContainsFunc(c.Figures, open)
}

// inPairs reports whether each new run was made at the same time as the base run in its place.
// A run whose relay never started has not met its partner, and names no pair.
func inPairs(base, changed Side) bool {
	named := func(r *results.Result) bool { return r.Summary.Pair != "" }
	return slices.ContainsFunc(slices.Concat(base, changed), named) && slices.EqualFunc(base, changed, func(a, b *results.Result) bool {
		return a.Summary.NotMade || b.Summary.NotMade || (named(a) && a.Summary.Pair == b.Summary.Pair)
	})
}

// whole returns the pairs in which keep accepts both runs.
func whole(base, changed Side, keep func(*results.Result) bool) (b, c Side) {
	for i := range base {
		if keep(base[i]) && keep(changed[i]) {
			b, c = append(b, base[i]), append(c, changed[i])
		}
	}
	return b, c
}
