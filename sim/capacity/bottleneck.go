package capacity

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
)

const (
	// full is the share of a resource at which queues begin to grow.
	full = 0.8
	// lateAt is the generator's own lag, at p99, that makes it a suspect.
	lateAt = 80 * time.Millisecond
)

// loaded returns the points of a run during which the load was on.
func loaded(r *results.Result) []results.Sample {
	return slices.DeleteFunc(slices.Clone(r.Series.Points), func(p results.Sample) bool {
		return p.Second < 0 || float64(p.Second) >= r.Summary.Duration || p.Gauges == nil
	})
}

// mean is that of a gauge under load, or 0 if it was not read.
func mean(r *results.Result, g results.Gauge) float64 {
	var sum, n float64
	for _, p := range loaded(r) {
		if v, read := p.Gauges[g]; read {
			sum, n = sum+v, n+1
		}
	}
	return sum / max(n, 1)
}

// diagnose says what gave out in a run that did not pass. pinned is the cores
// that the relay was held to, if any.
func diagnose(r *results.Result, pinned int) (results.Bottleneck, string) {
	s := r.Summary
	relay, database, own := mean(r, results.RelayCPU), mean(r, results.DatabaseCPU), mean(r, results.GeneratorCPU)
	machine := float64(s.Machine.Cores)
	theirs, ours := machine-own, machine-relay-database
	switch {
	case s.Modelled() && s.Relay != nil:
		theirs = float64(s.Relay.Cores)
	case pinned > 0 && pinned < s.Machine.Cores:
		theirs, ours = float64(pinned), machine-float64(pinned)
	}
	cpu := fmt.Sprintf("the relay used %.2f cores and its database %.2f, of the %.2f that they had", relay, database, theirs)
	if s.Database == nil {
		cpu = fmt.Sprintf("the relay used %.2f cores, of the %.2f that it had", relay, theirs)
	}
	lag := r.Measurements.Histograms[results.Lag].Percentile(99)
	relayFull := relay+database >= full*theirs && s.Relay != nil
	// On shared cores both are full together, and the larger user is the one that gave out.
	ownFull := !s.Modelled() && own >= full*ours && (!relayFull || (pinned == 0 && own > relay+database))
	inUse, size := mean(r, results.PoolInUse), mean(r, results.PoolSize)
	broke := strings.TrimSuffix(s.Reasons[0], ".")

	switch {
	case s.Counters[results.ConnectsRefused] > 0:
		return results.ByConnectionCap, fmt.Sprintf("%s connections were answered with HTTP 503: that is WEALD_RELAY_MAX_CONNECTIONS", words.Count(s.Counters[results.ConnectsRefused]))
	case s.Relay != nil && !s.Modelled() && float64(s.Relay.PeakRSS) >= full*float64(s.Machine.Memory):
		return results.ByMemory, fmt.Sprintf("the relay held %s of the machine's %s; %s", words.Bytes(s.Relay.PeakRSS), words.Bytes(s.Machine.Memory), broke)
	case ownFull || (s.Verdict == results.Inconclusive && lag > lateAt && !relayFull):
		return results.ByGenerator, fmt.Sprintf("the generator used %.2f cores of its %.2f and ran %s late at p99, while %s", own, ours, words.Duration(lag), cpu)
	case relayFull:
		return results.ByRelayCPU, cpu + "; " + broke
	case size > 0 && inUse >= full*size:
		return results.ByDatabasePool, fmt.Sprintf("%.1f of the pool's %.0f connections were in use on average (WEALD_RELAY_DB_POOL_SIZE), while %s; %s", inUse, size, cpu, broke)
	case s.Relay == nil:
		return results.ByUnknown, broke + "; the relay's CPU and memory were not watched"
	}
	return results.ByUnknown, broke + ", although " + cpu
}
