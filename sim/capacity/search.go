package capacity

import (
	"math"

	"wealdsim/results"
)

const (
	// maxTrials does not count the inconclusive trials that were tried again.
	maxTrials = 10
	// precision is how close the greatest load that held and the least that did not must come.
	precision = 1.05
)

// settle leaves out the first inconclusive trial at each step of a search, since one such trial says nothing
// about its load. If the last trial is one of those, retry is its load, which must be tried again.
func settle(trials []results.Trial) (settled []results.Trial, retry float64) {
	for _, t := range trials {
		if t.Verdict == results.Inconclusive && retry != t.Load {
			retry = t.Load
			continue
		}
		settled, retry = append(settled, t), 0
	}
	return settled, retry
}

// bounds is what the trials so far say.
type bounds struct {
	held  float64 // the greatest load that held every time, below any that did not; 0 if none
	times int     // how often it held
	// broke is the trial at the least load that failed, or that was inconclusive twice in a row.
	broke *results.Trial
}

func bracket(trials []results.Trial) (b bounds) {
	trials, _ = settle(trials)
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
	settled, retry := settle(trials)
	if retry > 0 {
		return retry
	}
	b, left := bracket(trials), maxTrials-len(settled)
	low, high := max(b.held, least), most
	if b.broke != nil {
		high = b.broke.Load
	}
	middle := d.round(math.Sqrt(low * high))
	narrow := high <= low*precision || middle <= low || middle >= high
	switch {
	case left <= 0 || (b.broke != nil && high <= least):
		return 0
	case b.broke != nil && b.broke.Bottleneck == results.ByConnectionCap && d.isDevices():
		// The relay has said how many it lets in, so there is nothing to halve.
		admitted := b.broke.Work.Connections
		if admitted >= least && admitted < high && admitted > b.held {
			return admitted
		}
		narrow = narrow || admitted == b.held
	}
	switch {
	case b.held == 0 && (narrow || left <= 2 || len(settled) >= 3):
		return least
	case b.broke == nil && b.held < most && left > 1 && (narrow || len(settled) >= 3):
		return most
	case !narrow && left > 1:
		return middle
	case b.times < 2:
		return b.held
	}
	return 0
}

// notableDrift is the drift that is worth a warning.
const notableDrift = 1.1

// drift is how many times as slow the machine was in its slowest trial as in its quickest.
func drift(trials []results.Trial) float64 {
	least, most := math.Inf(1), 0.0
	for _, t := range trials {
		if t.Slowness > 0 {
			least, most = min(least, t.Slowness), max(most, t.Slowness)
		}
	}
	return max(most/least, 1)
}

// steadySlowness stands in for watching a machine whose speed does not move.
func steadySlowness(slowness float64) func() func() float64 {
	return func() func() float64 { return func() float64 { return slowness } }
}
