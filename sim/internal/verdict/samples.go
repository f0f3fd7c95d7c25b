package verdict

import (
	"math"
	"time"

	"wealdsim/results"
)

// fewestSamples is how many latencies even a median needs.
const fewestSamples = 20

// samplesNeeded is how many latencies a percentile needs before one of them lies beyond it: 100 for p99 and 1,000 for p99.9.
// With fewer, the percentile is only the slowest sample under another name. A maximum claims no more than that, and needs one.
func samplesNeeded(percentile float64) int64 {
	if percentile == 100 {
		return 1
	}
	// The small term keeps p99.9 from rounding up to 1,001, and the bound keeps the count within an integer.
	beyond := min(percentile, 100-percentile)
	return max(fewestSamples, int64(min(math.Ceil(100/beyond*(1-1e-9)), 1e15)))
}

// percentileRange is the least and the most that a percentile could be once the samples that it still needs had come.
// With enough samples both are the percentile itself.
func percentileRange(h results.Histogram, percentile float64) (least, most time.Duration) {
	const slowest = int64(math.MaxInt64 / time.Microsecond)
	missing := max(samplesNeeded(percentile)-h.Count(), 0)
	least = h.Merge(results.Histogram{{0, missing}}).Percentile(percentile)
	most = h.Merge(results.Histogram{{slowest, missing}}).Percentile(percentile)
	return least, most
}

const noHealthProbes = "/healthz was not probed"

// nothingToCount says why a counter could not have been anything but zero in this run, or returns "" if it could.
func nothingToCount(c results.Counter, m results.Measurements) string {
	n := m.Counters
	if n[c] > 0 {
		return ""
	}
	var occasions int64
	var why string
	switch c {
	case results.HealthProbes, results.HealthProbesFailed:
		occasions, why = n[results.HealthProbes], noHealthProbes
	case results.BeatsDelivered, results.BeatsRefused:
		occasions, why = n[results.BeatsSent], "no beat was sent"
	case results.BeatsShed, results.HealthyBeatsShed:
		occasions, why = n[results.BeatsDelivered]+n[results.BeatsShed], "no beat was due at a reader"
	case results.BeatsRejected, results.BeatsStale, results.BeatsClamped:
		occasions, why = n[results.BeatsDelivered], "no beat was delivered"
	case results.EnvelopesAcked, results.EnvelopesUnacked, results.EnvelopesResent, results.EnvelopesRefused,
		results.EnvelopesDelivered, results.EnvelopesDuplicated, results.EnvelopesLost:
		occasions, why = n[results.EnvelopesSent], "no envelope was sent"
	case results.CommitsStored, results.CommitsRefused, results.CommitsDelivered:
		occasions, why = n[results.CommitsSent], "no commit was sent"
	case results.CallsRefused:
		occasions, why = n[results.CallsMade], "no call was made"
	case results.MediaDelivered, results.MediaLate, results.MediaLost:
		occasions, why = n[results.MediaDelivered]+n[results.MediaLost], "no media was due at a listener"
	case results.CursorsDelivered, results.CursorsShed, results.CursorsRefused:
		occasions, why = n[results.CursorsSent], "no cursor was sent"
	case results.Downgrades:
		occasions, why = n[results.BeatsSent]+n[results.EnvelopesSent], "no beat or envelope was sent"
	}
	if occasions > 0 {
		return ""
	}
	return why
}
