package search

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"wealdsim/results"
)

const (
	// maxLoads is how many different loads are tried. It leaves room for those that a stall wastes.
	maxLoads = 12
	// trusted is how many trials in a row may pass below a single failure before that is put to the test.
	trusted = 2
	// precision is how close the greatest load that held and the least that did not must come.
	precision = 1.05
)

// settle drops each inconclusive trial that was the first in a row at its load, since one such trial says nothing about
// that load. If the newest trial was dropped, retry is its load, which must be tried again.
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

// record counts how the trials of one load have ended. A load is decided only once it has ended the same way twice.
type record struct {
	passes, failures int
	// failed is its newest trial that did not pass, and since counts the trials that have passed in a row after that, at any load.
	failed *results.Trial
	since  int
}

func records(trials []results.Trial) map[float64]*record {
	trials, _ = settle(trials)
	all := map[float64]*record{}
	for i, t := range trials {
		r := cmp.Or(all[t.Load], &record{})
		all[t.Load] = r
		for _, other := range all {
			if other.since++; t.Verdict != results.Pass {
				other.since = 0
			}
		}
		switch t.Verdict {
		case results.Pass:
			r.passes++
		case results.Inconclusive: // settle has dropped the first of the two, so this one counts for both
			r.failures, r.failed = r.failures+2, &trials[i]
		default:
			r.failures, r.failed = r.failures+1, &trials[i]
		}
	}
	return all
}

// bounds are the two loads between which the trials so far place the relay's limit.
type bounds struct {
	held  float64 // the greatest load that has held more often than not, below any that has not; 0 if none
	times int     // how often it held
	// broke is a trial that did not pass, at the least load that has not held more often than not. above is that load's record.
	broke *results.Trial
	above record
}

func bracket(trials []results.Trial) (b bounds) {
	all := records(trials)
	for _, load := range slices.Sorted(maps.Keys(all)) {
		r := all[load]
		if r.passes <= r.failures {
			b.broke, b.above = r.failed, *r
			break
		}
		b.held, b.times = load, r.passes
	}
	return b
}

// next returns the load to try after those trials, or 0 if the search is over. It halves the range on a log scale.
// As in the IETF's MLRsearch, one trial is enough to steer by, and only the two loads that bound the answer must end alike twice.
func next(trials []results.Trial, least, most float64, d dimension) float64 {
	if _, retry := settle(trials); retry > 0 {
		return retry
	}
	b := bracket(trials)
	load := unexplored(b, len(records(trials)), least, most, d)
	switch doubted := b.broke != nil && b.above.failures < 2; {
	case doubted && (load == 0 || b.above.passes > 0 || b.above.since >= trusted):
		return b.broke.Load
	case load == 0 && b.times < 2:
		return b.held
	}
	return load
}

// unexplored returns the new load that would narrow the bounds most, or 0 if there is none. tried counts the loads so far.
func unexplored(b bounds, tried int, least, most float64, d dimension) float64 {
	low, high := max(b.held, least), most
	if b.broke != nil {
		high = b.broke.Load
	}
	middle := d.round(math.Sqrt(low * high))
	narrow := high <= low*precision || middle <= low || middle >= high
	switch {
	case b.broke != nil && high <= least:
		return 0
	case b.broke != nil && b.broke.Bottleneck == results.ByConnectionCap && d.isDevices() && tried < maxLoads:
		// The relay has said how many it lets in, so there is nothing to halve.
		admitted := b.broke.Work.Connections
		if admitted >= least && admitted < high && admitted > b.held {
			return admitted
		}
		narrow = narrow || admitted == b.held
	}
	switch {
	case b.held == 0 && (narrow || tried >= 3):
		return least
	case b.broke == nil && b.held < most && (narrow || tried >= 3):
		return most
	case !narrow && tried < maxLoads:
		return middle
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

// steadySlowness replaces forecast.WatchSlowness with one that always reads the same.
func steadySlowness(slowness float64) func() func() float64 {
	return func() func() float64 { return func() float64 { return slowness } }
}
