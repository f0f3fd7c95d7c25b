// Package excuse is the one place that decides whether a loss is held against the relay.
//
// There is one rule. Only a fault that the run injected, a setting that the user declared, or a delay
// that the generator measured in itself excuses a loss. Nothing that the relay does can: not a refusal,
// not a hang-up, and not the time that it takes to recover. Every excuse that is granted is counted.
package excuse

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/tally"
)

// None is the answer for a loss that nothing excuses.
const None results.Excuse = ""

const (
	// Delay is how far behind the generator must be before its devices may look like slow readers to a relay.
	Delay = time.Second
	// afterDelay is how long the generator then has to work through what piled up.
	afterDelay = 3 * time.Second
	// remembered is longer than anything waits to be settled.
	remembered = 10 * time.Minute
)

// Run is what can excuse a loss in any workspace of a run.
type Run struct {
	Tally *tally.Tally
	// PresenceOff says that the user has declared presence to be off.
	PresenceOff bool
	// Loaded reports whether the scenario adds load of its own at a time from the start of the load.
	Loaded func(time.Duration) bool
	// Devices is how many the whole run has. The more there are, the longer they may take to come back.
	Devices int

	delays spans
}

// Delayed notes that the generator was paused, or behind, for that stretch of the clock.
func (r *Run) Delayed(from, to time.Duration) {
	r.delays = r.delays.add(span{from, to + afterDelay, results.GeneratorDelay})
}

// wayBack is the longest that a fault goes on excusing a device once it has been undone.
// It allows for the longest backoff of a device, and for a relay that lets in 100 a second.
func (r *Run) wayBack() time.Duration {
	return 30*time.Second + time.Duration(r.Devices)*10*time.Millisecond
}

// Loads reports whether a burst, a flood or a wave of connections is on at that time of the clock.
func (r *Run) Loads(at time.Duration) bool {
	return r.Tally.Start != clock.Never && r.Loaded(at-r.Tally.Start)
}

// span is a stretch of the clock in which something excuses a loss.
type span struct {
	from, to time.Duration
	reason   results.Excuse
}

// spans are in the order of their beginnings.
type spans []span

func (all spans) add(s span) spans {
	if n := len(all); n > 0 && all[n-1].to >= s.from && all[n-1].reason == s.reason {
		all[n-1].from, all[n-1].to = min(all[n-1].from, s.from), max(all[n-1].to, s.to)
		return all
	}
	return append(slices.DeleteFunc(all, func(old span) bool { return old.to < s.from-remembered }), s)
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
