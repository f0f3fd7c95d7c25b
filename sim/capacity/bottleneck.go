package capacity

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/cause"
)

const (
	// full is the share of a resource at which queues begin to grow.
	full = 0.8
	// lateAt is the generator's own lag, at p99, that makes it a suspect.
	lateAt = 80 * time.Millisecond
	// pausedAt is the lag that makes it a suspect even if it happened only once.
	pausedAt = 2 * time.Second
)

// loaded returns the points of a run during which the load was on.
func loaded(r *results.Result) []results.Sample {
	return slices.DeleteFunc(slices.Clone(r.Series.Points), func(p results.Sample) bool {
		return p.Second < 0 || float64(p.Second) >= r.Summary.Duration || p.Gauges == nil
	})
}

// mean is a gauge's mean over the seconds under load in which it was read, or 0 if there were none.
func mean(r *results.Result, g results.Gauge) float64 {
	var sum, n float64
	for _, p := range loaded(r) {
		if v, read := p.Gauges[g]; read {
			sum, n = sum+v, n+1
		}
	}
	return sum / max(n, 1)
}

// provenViolation reports whether a check caught the relay breaking a promise, which no slowness of the generator explains.
func provenViolation(s results.Summary) bool {
	return slices.ContainsFunc(s.Checks, func(c results.Check) bool {
		return c.Verdict == results.Fail && !c.Allowed && c.Violations > 0
	})
}

// provenSlow reports whether a whole run failed a latency threshold. Such a verdict already allows for the generator's lag.
func provenSlow(s results.Summary) bool {
	return !s.Partial && slices.ContainsFunc(s.Thresholds, func(t results.Threshold) bool {
		var f scenarios.Figure
		err := f.UnmarshalText([]byte(t.Figure))
		return err == nil && f.Measure != "" && t.Verdict == results.Fail
	})
}

// cores is the CPU that each side used under load, and the CPU that it could have used.
type cores struct {
	relay, database, proxy, generator float64
	forRelay, forGenerator            float64
}

func coresOf(r *results.Result, pinned int) cores {
	s, machine := r.Summary, r.Summary.Machine.Usable()
	c := cores{relay: mean(r, results.RelayCPU), database: mean(r, results.DatabaseCPU), generator: mean(r, results.GeneratorCPU)}
	c.proxy = mean(r, results.ProxyCPU)
	c.forRelay, c.forGenerator = machine-c.generator, machine-c.relay-c.database-c.proxy
	switch {
	case s.Modelled() && s.Relay != nil:
		c.forRelay = float64(s.Relay.Cores)
	case pinned > 0 && pinned < s.Machine.Cores:
		c.forRelay, c.forGenerator = float64(pinned), max(machine-float64(pinned), 0.1)
	}
	return c
}

func (c cores) describeRelay(s results.Summary) string {
	switch {
	case s.Relay == nil:
		return "the relay's CPU and memory were not watched throughout"
	case s.Database == nil:
		return fmt.Sprintf("the relay used %.2f cores, of the %.2f that it had", c.relay, c.forRelay)
	}
	return fmt.Sprintf("the relay used %.2f cores and its database %.2f, of the %.2f that they had", c.relay, c.database, c.forRelay)
}

// diagnose says what gave out in a run that did not pass, and what shows it.
// pinned is how many cores the relay was held to, or 0 if it shared the machine.
func diagnose(r *results.Result, pinned int) (results.Bottleneck, string) {
	bottleneck, evidence := findBottleneck(r, pinned)
	if failed := cause.List(r.Summary.Counters); failed != "" {
		evidence += "; of the attempts to connect, " + failed
	}
	return bottleneck, evidence
}

func findBottleneck(r *results.Result, pinned int) (results.Bottleneck, string) {
	s, c := r.Summary, coresOf(r, pinned)
	relayCores := c.relay + c.database + c.proxy
	relayFull := s.Relay != nil && relayCores >= full*c.forRelay
	// On shared cores both are full together, and the larger user is the one that gave out.
	generatorFull := !s.Modelled() && c.generator >= full*c.forGenerator && (!relayFull || (pinned == 0 && c.generator > relayCores))
	lag := r.Measurements.Histograms[results.Lag]
	generatorLate := lag.Percentile(99) > lateAt && !relayFull && !provenSlow(s)
	generatorPaused := lag.Percentile(100) > pausedAt && !relayFull && !provenSlow(s)
	inUse, poolSize := mean(r, results.PoolInUse), mean(r, results.PoolSize)
	cpu, reason := c.describeRelay(s), "the run did not pass"
	if len(s.Reasons) > 0 {
		reason = strings.TrimSuffix(s.Reasons[0], ".")
	}

	switch {
	case s.Counters[results.ConnectsAtCap] > 0 && !generatorPaused:
		return results.ByConnectionCap, fmt.Sprintf("the relay answered %s connections with HTTP 503: that is WEALD_RELAY_MAX_CONNECTIONS",
			words.Count(s.Counters[results.ConnectsAtCap]))
	case s.Relay != nil && !s.Modelled() && float64(s.Relay.PeakRSS) >= full*float64(s.Machine.Memory):
		return results.ByMemory, fmt.Sprintf("the relay held %s of the machine's %s; %s",
			words.Bytes(s.Relay.PeakRSS), words.Bytes(s.Machine.Memory), reason)
	case (generatorFull || generatorLate || generatorPaused) && !provenViolation(s):
		return results.ByGenerator, fmt.Sprintf("the generator used %.2f cores of its %.2f "+
			"and ran %s late at p99 and %s at worst, while %s",
			c.generator, c.forGenerator, words.Duration(lag.Percentile(99)), words.Duration(lag.Percentile(100)), cpu)
	case relayFull:
		return results.ByRelayCPU, cpu + "; " + reason
	case poolSize > 0 && inUse >= full*poolSize:
		return results.ByDatabasePool, fmt.Sprintf(
			"%.1f of the pool's %.0f connections were in use on average (WEALD_RELAY_DB_POOL_SIZE), while %s; %s",
			inUse, poolSize, cpu, reason)
	case s.Counters[results.ConnectsGated]+s.Counters[results.ConnectsRateLimited] > 0 && !provenViolation(s) && !provenSlow(s):
		return results.ByGate, "a gate in front of the relay turned connections away, while " + cpu + "; " + reason
	case s.Relay == nil:
		return results.ByUnknown, reason + "; " + cpu
	}
	return results.ByUnknown, reason + ", although " + cpu
}
