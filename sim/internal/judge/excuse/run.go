// Package excuse knows what the run itself did to each device, and so what cannot be held against the relay.
//
// There is one rule. Only a fault that the run injected, a setting that the user declared, or a delay
// that the generator measured in itself is an excuse, and only for what it touched. Nothing that the relay
// does is one: not a refusal, not a hang-up, and not the time that it takes to recover.
package excuse

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/judge/tally"
)

// None is the answer for a loss that nothing excuses.
const None results.Excuse = ""

// Run is what can excuse a loss in any workspace of a run.
type Run struct {
	Tally *tally.Tally
	// PresenceOff says that the user has declared presence to be off.
	PresenceOff bool
	// WayBack is how long a device may take to be back and caught up, once its fault has been undone.
	WayBack time.Duration

	delays spans
	// pauses are the delays that were long enough to use up much of a probe's wait for an answer.
	pauses spans
}

// Delayed notes that the generator was paused, or behind, for that stretch of the clock.
func (r *Run) Delayed(from, to time.Duration) {
	r.delays = r.delays.add(newSpan(from, to+policy.AfterDelay, results.GeneratorDelay))
	if to-from >= policy.Patience/2 {
		r.pauses = r.pauses.add(newSpan(from, to+policy.AfterDelay, results.GeneratorDelay))
	}
}

// Paused reports whether the generator stood still for several seconds at once, during a stretch of the clock.
func (r *Run) Paused(from, to time.Duration) bool { return r.pauses.during(from, to) != None }

// span is a stretch of the clock in which something of the run's own was in the way, its aftermath included.
type span struct {
	from, to time.Duration
	// undoneAt is when the aftermath began.
	undoneAt time.Duration
	reason   results.Excuse
	// onlyDelays says that it held no frame up by more than adds.
	onlyDelays bool
	adds       time.Duration
}

func newSpan(from, to time.Duration, reason results.Excuse) span {
	return span{from: from, to: to, undoneAt: to, reason: reason}
}

// spans are in the order of their beginnings.
type spans []span

// add merges a span into the newest, if the two overlap.
func (all spans) add(s span) spans {
	if n := len(all); n > 0 && all[n-1].to >= s.from {
		last := &all[n-1]
		last.from, last.to, last.undoneAt = min(last.from, s.from), max(last.to, s.to), max(last.undoneAt, s.undoneAt)
		last.onlyDelays, last.adds = last.onlyDelays && s.onlyDelays, last.adds+s.adds
		return all
	}
	return append(slices.DeleteFunc(all, func(old span) bool { return old.to < s.from-policy.Remembered }), s)
}

// during returns the reason of the newest span that touches a stretch of the clock.
func (all spans) during(from, to time.Duration) results.Excuse {
	for _, s := range slices.Backward(all) {
		if s.from <= to && s.to >= from {
			return s.reason
		}
	}
	return None
}
