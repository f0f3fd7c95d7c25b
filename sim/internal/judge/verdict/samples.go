package verdict

import (
	"math"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/policy"
)

// SamplesNeeded is how many latencies a percentile needs before one of them lies beyond it: 100 for p99 and 1,000 for p99.9.
// With fewer, the percentile is only the slowest sample under another name. A maximum claims no more than that, and needs one.
func SamplesNeeded(percentile float64) int64 {
	if percentile == 100 {
		return 1
	}
	// The small term keeps p99.9 from rounding up to 1,001, and the bound keeps the count within an integer.
	beyond := min(percentile, 100-percentile)
	return max(policy.FewestSamples, int64(min(math.Ceil(100/beyond*(1-1e-9)), 1e15)))
}

// percentileRange is the least and the most that a percentile could be once the samples that it still needs had come.
// With enough samples both are the percentile itself.
func percentileRange(h results.Histogram, percentile float64) (least, most time.Duration) {
	const slowest = int64(math.MaxInt64 / time.Microsecond)
	missing := max(SamplesNeeded(percentile)-h.Count(), 0)
	least = h.Merge(results.Histogram{{0, missing}}).Percentile(percentile)
	most = h.Merge(results.Histogram{{slowest, missing}}).Percentile(percentile)
	return least, most
}

// nothingToCount says why a counter could not have been anything but zero in this run, or returns "" if it could.
func nothingToCount(c results.Counter, m results.Measurements) string {
	occasion := c.Spec().Occasion
	if m.Counters[c]+sum(m.Counters, occasion.Counters) > 0 {
		return ""
	}
	return occasion.Lacking
}

func sum(n map[results.Counter]int64, of []results.Counter) (total int64) {
	for _, c := range of {
		total += n[c]
	}
	return total
}
