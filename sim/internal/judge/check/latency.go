package check

import (
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/policy"
)

const (
	moreCPU = "; give it a quieter machine"
)

func latencyBound(calm time.Duration) time.Duration {
	return min(2*calm+policy.LatencySlack, policy.LatencyCeiling)
}

// withinBound holds the p99 of a phase to twice the calm phase's plus 50 ms, and under 1 s.
func withinBound(m results.Measurements, measure results.Measure, in results.Phase, lag results.Histogram) (results.Verdict, string) {
	calm, tested := m.Histograms[measure.In(results.Calm)], m.Histograms[measure.In(in)]
	if n := min(calm.Count(), tested.Count()); n < policy.MinSamples {
		return results.NotExercised, fmt.Sprintf("a phase has %d %s samples, and a p99 needs %d more", n, measure, policy.MinSamples-n)
	}
	base, p99 := calm.Percentile(99), tested.Percentile(99)
	figures := fmt.Sprintf("%s p99 %s against %s when calm", measure, words.Duration(p99), words.Duration(base))
	// Lag in the calm phase loosens the bound, so a pass must hold without it too.
	calmLag := m.Histograms[results.Lag.In(results.Calm)].Percentile(99)
	switch {
	case p99 <= latencyBound(max(base-calmLag, 0)):
		return results.Pass, figures
	case p99 <= latencyBound(base):
		return results.Inconclusive, figures + ", but the generator's own lag could explain the calm figure" + moreCPU
	case p99-excuse.OwnDelay(lag, 99) <= latencyBound(base) || excuse.AnyLatency(m, lag):
		return results.Inconclusive, figures + ", but the generator's own lag could explain it" + moreCPU
	}
	return results.Fail, figures + ", over the bound of " + words.Duration(latencyBound(base))
}
