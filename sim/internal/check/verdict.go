package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/plan"
)

// Kinds of evidence that more than one check uses.
const (
	seenDeliveries = "deliveries"
	seenBeats      = "beats"
	seenUnproven   = "unproven"
)

// rule is one check.
type rule struct {
	says   string
	strict bool
	// needsReaders marks a rule whose violations a generator that is slow to read could cause.
	needsReaders bool
	// weigh decides from the evidence when it holds no violation.
	weigh func(e results.Evidence, m results.Measurements) (results.Verdict, string)
}

var rules = map[results.CheckName]rule{
	results.NoSilentLoss:        noSilentLoss,
	results.SheddingNoDowngrade: sheddingNeverDowngrades,
	results.NoStarvation:        presenceNeverStarves,
	results.DowngradeIsTold:     downgradeIsTold,
	results.PresenceIsAuthentic: presenceIsAuthentic,
	results.BeatsReachReaders:   beatsReachHealthyReaders,
	results.NoDisplacement:      beatsNeverDisplace,
	results.RefusalKeepsOpen:    refusalKeepsConnection,
	results.BeatsLeaveNoTrace:   beatsLeaveNoTrace,
	results.SlowIsIsolated:      slowConsumerIsIsolated,
	results.LimitsHold:          limitsHold,
	results.UnavailableIsApart:  unavailableIsNotOffline,
}

// Judge gives one check its verdict.
func Judge(name results.CheckName, m results.Measurements) results.Check {
	r, e := rules[name], m.Evidence[name]
	c := results.Check{Name: name, Rule: r.says, Strict: r.strict, Violations: e.Violations}
	if e.Violations > 0 {
		c.Verdict, c.Detail, c.Witnesses = results.Fail, e.Witnesses[0].What, e.Witnesses
		if e.Violations > 1 {
			c.Detail += fmt.Sprintf(" (first of %s violations)", words.Count(e.Violations))
		}
		if r.needsReaders && m.Histograms[results.Lag].Percentile(100) > readersBehind {
			c.Verdict, c.Detail = results.Inconclusive, c.Detail+", but the generator's readers were not keeping up"
		}
		return c
	}
	c.Verdict, c.Detail = r.weigh(e, m)
	switch {
	case c.Verdict == results.Fail:
		c.Witnesses = e.Witnesses
		if len(c.Witnesses) == 0 {
			c.Witnesses = []results.Witness{{What: c.Detail}}
		}
	case len(e.Doubts) > 0:
		c.Verdict, c.Detail = results.Inconclusive, strings.Join(e.Doubts, "; ")
	case e.Seen[seenUnproven] > 0 && c.Verdict != results.Inconclusive:
		c.Verdict, c.Detail = results.NotExercised, strings.Join(e.Notes, "; ")
	case len(e.Notes) > 0:
		c.Detail = strings.Join(slices.Concat([]string{c.Detail}, e.Notes), "; ")
	}
	return c
}

// exercised passes a check that was put to the test at least once.
func exercised(n int64, passed, otherwise string) (results.Verdict, string) {
	if n == 0 {
		return results.NotExercised, otherwise
	}
	return results.Pass, passed
}

const (
	latencyCeiling = time.Second
	latencySlack   = 50 * time.Millisecond
	// lagWeight is how many of the generator's own delays one latency can hold: to wake, to write and to read.
	lagWeight = 3
	moreCPU   = "; give it a quieter machine"
)

// OwnDelay is how much of a latency at that percentile the generator's lag could account for.
func OwnDelay(lag results.Histogram, percentile float64) time.Duration {
	return lagWeight * lag.Percentile(percentile)
}

func latencyBound(calm time.Duration) time.Duration { return min(2*calm+latencySlack, latencyCeiling) }

// withinBound holds the p99 of a phase to twice the calm phase's plus 50 ms, and under 1 s.
func withinBound(m results.Measurements, measure results.Measure, in results.Phase, lag results.Histogram) (results.Verdict, string) {
	calm, tested := m.Histograms[measure.In(results.Calm)], m.Histograms[measure.In(in)]
	if n := min(calm.Count(), tested.Count()); n < plan.MinSamples {
		return results.NotExercised, fmt.Sprintf("a phase has %d %s samples, and a p99 needs %d", n, measure, plan.MinSamples)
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
	case p99-OwnDelay(lag, 99) <= latencyBound(base):
		return results.Inconclusive, figures + ", but the generator's own lag could explain it" + moreCPU
	}
	return results.Fail, figures + ", over the bound of " + words.Duration(latencyBound(base))
}
