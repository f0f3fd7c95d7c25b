package excuse

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/policy"
)

// Behind reports whether the generator was late for so much of a run that a share of frames missed says nothing of the relay.
func Behind(m results.Measurements) bool {
	return m.Histograms[results.Lag].Percentile(99) > policy.BehindAt
}

// OwnDelay is how much of a latency at that percentile the generator's lag could account for.
func OwnDelay(lag results.Histogram, percentile float64) time.Duration {
	return time.Duration(policy.LagWeight) * lag.Percentile(percentile)
}

// AnyLatency reports whether the generator could account for any latency at all in the phase of a run that had that lag.
// Frames pile up in front of a generator that stays behind, and wait for far longer than its timers do.
func AnyLatency(m results.Measurements, lag results.Histogram) bool {
	return Behind(m) && lag.Percentile(99) > policy.BehindAt
}

// BusyHost reports whether other work on the generator's machine could account for slowness. slow counts the slow
// frames by the second in which they were due, and nine in ten must lie near a second in which the machine was
// crowded. If slow is empty, as it is when a percentile failed, any crowded second will do.
func BusyHost(m results.Measurements, slow map[int]int64) bool {
	var all, met int64
	nearby := int(policy.Nearby.Seconds())
	for second, n := range slow {
		all += n
		for s := second - nearby; s <= second+nearby; s++ {
			if m.BusyHost[s] > 0 {
				met += n
				break
			}
		}
	}
	return len(m.BusyHost) > 0 && float64(met) >= policy.BusyShare*float64(all)
}
