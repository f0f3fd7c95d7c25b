package compare

import (
	"slices"

	"wealdsim/results"
)

// standing is what a run can be held to say about its relay.
type standing int

const (
	// sound runs give figures. A failed check does not spoil them.
	sound standing = iota
	// broken runs hung, crashed or were inconclusive, and nothing on the generator's side explains it.
	broken
	// disturbed runs were spoiled by the generator, its host or its user. They never fail a relay, but they can hide a fault.
	disturbed
)

// These are the reasons which say that something other than the relay stopped a run, and that the generator's side slowed it.
var (
	stopped = []results.ReasonKind{results.Interrupted, results.WorkerLost, results.TooFewDescriptors, results.OwnFailure, results.DiskFull}
	slowed  = []results.ReasonKind{results.GeneratorBehind, results.OwnLag, results.BusyHost}
)

func standingOf(r *results.Result) standing {
	s := r.Summary
	ourCause := slices.Contains([]results.Bottleneck{results.ByGenerator, results.ByBusyHost}, causeOf(s))
	switch {
	case !s.Partial && s.Verdict != results.Inconclusive:
		return sound
	case causeOf(s) == results.ByProcessEnded:
		return broken
	case s.HasReason(stopped...), swamped(r):
		return disturbed
	case s.NotMade && (ourCause || causeOf(s) == results.ByDisk):
		return disturbed
	case !unfinished(s) && (ourCause || s.HasReason(slowed...)):
		return disturbed
	}
	return broken
}

// swamped reports whether the generator's side was so slow that it could explain load which was never served.
func swamped(r *results.Result) bool {
	s, m := r.Summary, r.Measurements
	crowded := len(m.BusyHost) > 0 && 2*float64(len(m.BusyHost)) >= s.Duration
	return (crowded && !endedIdle(r.Series)) || s.HasReason(results.GeneratorBehind)
}

// endedIdle reports whether the relay and its database were seen to do nothing in a run's last seconds.
// A relay that is only short of CPU uses what it gets for as long as it owes anything.
func endedIdle(series results.Series) bool {
	const seconds, idleCores = 5, 0.005
	seen, used := 0, 0.0
	for _, p := range slices.Backward(series.Points) {
		if relay, watched := p.Gauges[results.RelayCPU]; watched && seen < seconds {
			seen, used = seen+1, used+relay+p.Gauges[results.DatabaseCPU]
		}
	}
	return seen == seconds && used < idleCores*seconds
}

func causeOf(s results.Summary) results.Bottleneck {
	if s.Diagnosis == nil {
		return ""
	}
	return s.Diagnosis.Cause
}

// onlySlowed reports whether nothing was in doubt about a run but its speed, which its figures bound.
func onlySlowed(r *results.Result) bool {
	return !unfinished(r.Summary) && !slices.ContainsFunc(r.Summary.Why, func(why results.Reason) bool { return !slices.Contains(slowed, why.Kind) })
}

// unfinished reports whether part of a run's load was never served, so that its figures describe only the rest.
func unfinished(s results.Summary) bool {
	n := s.Counters
	return s.Partial || causeOf(s) == results.ByProcessEnded || n[results.DevicesConnected] < int64(s.Devices) ||
		n[results.EnvelopesUnacked]+n[results.EnvelopesWithheld]+n[results.FramesWithheld]+n[results.NeverCaughtUp] > 0
}

func isSound(r *results.Result) bool { return standingOf(r) == sound }

// only returns the runs that have that standing.
func (s Side) only(want standing) Side {
	return slices.DeleteFunc(slices.Clone(s), func(r *results.Result) bool { return standingOf(r) != want })
}

// why is the first reason that a run gives for not passing.
func why(s results.Summary) string {
	switch {
	case causeOf(s) == results.ByProcessEnded:
		return s.Diagnosis.Evidence
	case len(s.Reasons) > 0:
		return s.Reasons[0]
	}
	return "it did not reach its end"
}
