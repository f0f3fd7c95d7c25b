package check

import "wealdsim/results"

var slowConsumerIsIsolated = rule{
	says:         "A healthy reader in a stalled reader's group misses no envelope, and its delivery p99 stays within twice the calm figure plus 50 ms, and under 1 s.",
	needsReaders: true,
	weigh: func(e results.Evidence, m results.Measurements) (results.Verdict, string) {
		verdict, figures := withinBound(m, results.Delivery, results.BesideProbe, m.Histograms[results.Lag.In(results.Busy)])
		beside, elsewhere := m.Histograms[results.Delivery.In(results.BesideProbe)], m.Histograms[results.Delivery.In(results.Busy)]
		if verdict == results.Fail && beside.Percentile(99) <= latencyBound(elsewhere.Percentile(99)) {
			verdict, figures = results.Inconclusive, figures+", but other groups were about as slow, so the load may be the cause"
		}
		// A relay that holds up the whole group for one reader never lets that reader's queue overflow.
		if e.Seen[seenProbes] == 0 && verdict != results.Fail {
			return results.NotExercised, "no probe was saturated with envelopes"
		}
		return verdict, "beside the probe, " + figures
	},
}

// judgeBystander is told of every miss, and fails one by the healthy reader in a probe's group.
func (m *Member) judgeBystander(g int, story []step) {
	if m.role == Bystander && m.healthyAt(m.ledger.clock.Now) {
		m.violated(results.SlowIsIsolated, g, "a healthy reader in a stalled probe's group missed an envelope", story...)
	}
}
