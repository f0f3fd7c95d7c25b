package capacity

import (
	"math"

	"wealdsim/results"
)

const (
	maxTrials = 10
	// precision is how close the greatest load that held and the least that did not must come.
	precision = 1.05
)

// bounds is what the trials so far say.
type bounds struct {
	held  float64 // the greatest load that held every time, below any that did not; 0 if none
	times int     // how often it held
	broke *results.Trial
}

func bracket(trials []results.Trial) (b bounds) {
	for i, t := range trials {
		if t.Verdict != results.Pass && (b.broke == nil || t.Load < b.broke.Load) {
			b.broke = &trials[i]
		}
	}
	for _, t := range trials {
		switch {
		case t.Verdict != results.Pass || (b.broke != nil && t.Load >= b.broke.Load) || t.Load < b.held:
		case t.Load == b.held:
			b.times++
		default:
			b.held, b.times = t.Load, 1
		}
	}
	return b
}

// next returns the load to try after those trials, or 0 if the search is over.
// It halves the range on a log scale, and keeps the last trial for a repeat of the edge.
func next(trials []results.Trial, least, most float64, d dimension) float64 {
	b, left := bracket(trials), maxTrials-len(trials)
	low, high := max(b.held, least), most
	if b.broke != nil {
		high = b.broke.Load
	}
	middle := d.round(math.Sqrt(low * high))
	narrow := high <= low*precision || middle <= low || middle >= high
	switch {
	case left == 0 || (b.broke != nil && high <= least):
		return 0
	case b.broke != nil && b.broke.Bottleneck == results.ByConnectionCap && d.isDevices():
		// The relay has said how many it lets in, so there is nothing to halve.
		if admitted := b.broke.Work.Connections; admitted >= least && admitted < high && admitted > b.held {
			return admitted
		} else if admitted == b.held {
			narrow = true
		}
	}
	switch {
	case b.held == 0 && (narrow || left <= 2 || len(trials) >= 3):
		return least
	case b.broke == nil && b.held < most && left > 1 && (narrow || len(trials) >= 3):
		return most
	case !narrow && left > 1:
		return middle
	case b.times < 2:
		return b.held
	}
	return 0
}
