package verdict

import (
	"fmt"
	"maps"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/cause"
)

// remarks are what is odd but allowed, in words that stand beside the verdict.
func remarks(m results.Measurements) (all []string) {
	for _, what := range slices.Sorted(maps.Keys(m.Oddities)) {
		all = append(all, fmt.Sprintf("%s: %s.", what, words.Count(m.Oddities[what])))
	}
	all = append(all, connecting(m.Counters)...)
	if failed := m.Counters[results.HealthProbesFailed]; failed > 0 {
		all = append(all, fmt.Sprintf("Requests to /healthz that failed: %s of %s.", words.Count(failed), words.Count(m.Counters[results.HealthProbes])))
	}
	return all
}

// connecting says why attempts to connect failed, and whether the relay had to be offered a lower protocol version.
func connecting(n map[results.Counter]int64) (all []string) {
	if list := cause.List(n); list != "" {
		all = append(all, "Of the attempts to connect, "+list+".")
	}
	if n[results.ConnectsDenied] > 0 && n[results.DevicesConnected] > 0 {
		all = append(all, "Some keys were denied and others, or the same ones later, were let in: "+cause.DeniedInError+".")
	}
	if refused := n[results.VersionsRefused]; refused > 0 {
		all = append(all, fmt.Sprintf("Offers of a protocol version that the relay refused, after which a lower one was made: %s.",
			words.Count(refused)))
	}
	return all
}
