package check

import (
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/policy"
)

func latencyBound(calm time.Duration) time.Duration {
	return min(2*max(calm, 0)+policy.LatencySlack, policy.LatencyCeiling)
}

// withinBound holds the p99 of a phase to twice the calm phase's plus 50 ms, and under 1 s.
func withinBound(m results.Measurements, measure results.Measure, in results.Phase) (results.Verdict, string) {
	calm, tested := m.Histograms[measure.In(results.Calm)], m.Histograms[measure.In(in)]
	if n := min(calm.Count(), tested.Count()); n < policy.MinSamples {
		return results.NotExercised, fmt.Sprintf("a phase has %d %s samples, and a p99 needs %d more", n, measure, policy.MinSamples-n)
	}
	base, p99 := calm.Percentile(99), tested.Percentile(99)
	figures := fmt.Sprintf("%s p99 %s against %s when calm", measure, words.Duration(p99), words.Duration(base))
	if p99 <= latencyBound(base) {
		return results.Pass, figures
	}
	return results.Fail, figures + ", over the bound of " + words.Duration(latencyBound(base))
}
