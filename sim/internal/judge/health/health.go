// Package health is what a run can say of its own state: how late the generator was, when other work crowded its machine, and whether its disk filled up.
// The checks and thresholds know nothing of that. The verdict asks this package whether it could explain what they found.
package health

import (
	"maps"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/policy"
)

// Health is that of one run.
type Health struct{ m results.Measurements }

// Of works it out from a run's measurements.
func Of(m results.Measurements) Health { return Health{m} }

// Lag is how late the generator was, at p99.
func (h Health) Lag() time.Duration { return h.m.Histograms[results.Lag].Percentile(99) }

// Behind reports whether the generator was late for so much of the run that it could explain any latency, and any share of frames missed.
func (h Health) Behind() bool { return h.Lag() > policy.BehindAt }

// DiskFull reports whether the disk filled up under a relay that wealdsim started, which can stop that relay for good.
func (h Health) DiskFull() bool {
	return slices.ContainsFunc(h.m.Doubts, func(r results.Reason) bool { return r.Kind == results.DiskFull })
}

// OwnDelay is how much of a latency at that percentile the generator's lag could account for.
func (h Health) OwnDelay(percentile float64) time.Duration {
	return time.Duration(policy.LagWeight) * h.m.Histograms[results.Lag].Percentile(percentile)
}

// Review returns what find makes of the measurements. If that depends on timing, and the run's own state could have brought it about,
// the check is inconclusive instead, and the kind says why. A proven violation always stands.
func (h Health) Review(find func(results.Measurements) results.Check) (results.Check, results.ReasonKind) {
	c, kind := find(h.m), results.OwnLag
	e := h.m.Evidence[c.Name]
	switch failed := c.Verdict == results.Fail; {
	case e.Violations > e.Slow:
		return c, ""
	case failed && h.DiskFull():
		c.Verdict, c.Violations, c.Witnesses, c.Detail = results.Inconclusive, 0, nil, c.Detail+", but this machine's disk was full"
		return c, results.DiskFull
	case c.Verdict == results.Pass && find(h.withQuickerCalm()).Verdict != results.Pass:
		c.Detail += ", but the generator's own lag could explain the calm figure"
	case find(h.WithoutLag()).Verdict != c.Verdict:
		c.Detail += ", but the generator's own lag could explain it"
	case failed && h.Behind() && len(e.SlowAt) > 0:
		c.Detail += ", but the generator was behind"
	case failed && h.crowdedAt(e.SlowAt):
		c.Detail, kind = c.Detail+", but other work was crowding this machine", results.BusyHost
	default:
		return c, ""
	}
	c.Verdict, c.Violations, c.Witnesses, c.Detail = results.Inconclusive, 0, nil, c.Detail+"; give it a quieter machine"
	return c, kind
}

// WithoutLag returns the measurements with all that the generator's lag could account for taken off the latencies that checks hold to a bound.
func (h Health) WithoutLag() results.Measurements {
	own := func(p results.Phase) time.Duration {
		lag := h.m.Histograms[results.Lag.In(p)].Percentile(99)
		if h.Behind() && lag > policy.BehindAt {
			// Frames pile up in front of a generator that stays behind, and wait for far longer than its timers do.
			return 1000 * time.Hour
		}
		return time.Duration(policy.LagWeight) * lag
	}
	return h.shortened(map[results.Measure]time.Duration{
		results.Ack.In(results.Burst): own(results.Burst), results.Delivery.In(results.Burst): own(results.Burst),
		results.Delivery.In(results.BesideProbe): own(results.Busy), results.Overrun: h.OwnDelay(99),
	})
}

// withQuickerCalm takes the lag off the calm latencies. Bounds are multiples of those, so lag there loosens them.
func (h Health) withQuickerCalm() results.Measurements {
	lag := h.m.Histograms[results.Lag.In(results.Calm)].Percentile(99)
	return h.shortened(map[results.Measure]time.Duration{results.Ack.In(results.Calm): lag, results.Delivery.In(results.Calm): lag})
}

// shortened returns a copy of the measurements with that much taken off each sample of those measures. A sample may become negative.
func (h Health) shortened(by map[results.Measure]time.Duration) results.Measurements {
	m := h.m
	m.Histograms = maps.Clone(m.Histograms)
	for measure, d := range by {
		var less results.Histogram
		for _, bucket := range m.Histograms[measure] {
			less = append(less, [2]int64{bucket[0] - d.Microseconds(), bucket[1]})
		}
		if less != nil {
			m.Histograms[measure] = less
		}
	}
	return m
}

// crowdedAt reports whether other work on the generator's machine could account for slowness. slow counts the slow frames
// by the second in which they were due. If it is empty, as it is when a percentile failed, any crowded second will do.
func (h Health) crowdedAt(slow map[int]int64) bool {
	var all, met int64
	nearby := int(policy.Nearby.Seconds())
	for second, n := range slow {
		all += n
		for s := second - nearby; s <= second+nearby; s++ {
			if h.m.BusyHost[s] > 0 {
				met += n
				break
			}
		}
	}
	return len(h.m.BusyHost) > 0 && float64(met) >= policy.BusyShare*float64(all)
}
