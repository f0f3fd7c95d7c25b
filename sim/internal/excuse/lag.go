package excuse

import (
	"time"

	"wealdsim/results"
)

const (
	// BehindAt is the p99 of its own lag at which the generator no longer offers the load that the scenario describes.
	BehindAt = 250 * time.Millisecond
	// lagWeight is how many of the generator's own delays one latency can hold: to wake, to write and to read.
	lagWeight = 3
)

// Behind reports whether the generator was late for so much of a run that a share of frames missed says nothing of the relay.
func Behind(m results.Measurements) bool { return m.Histograms[results.Lag].Percentile(99) > BehindAt }

// OwnDelay is how much of a latency at that percentile the generator's lag could account for.
func OwnDelay(lag results.Histogram, percentile float64) time.Duration {
	return lagWeight * lag.Percentile(percentile)
}

// AnyLatency reports whether the generator could account for any latency at all in the phase of a run that had that lag.
// Frames pile up in front of a generator that stays behind, and wait for far longer than its timers do.
func AnyLatency(m results.Measurements, lag results.Histogram) bool {
	return Behind(m) && lag.Percentile(99) > BehindAt
}

// TooMuch reports whether so many losses were excused that the rest say too little. judged counts the occasions on
// which a loss would have stood, hindered the losses that faults and delays excused, and shed those that load did.
// Load is allowed more, since shedding under it is a relay's job: up to half of all that was due.
func TooMuch(judged, hindered, shed, due int64) bool {
	return hindered > judged || 2*(hindered+shed) > due
}
