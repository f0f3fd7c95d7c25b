package verdict

import (
	"fmt"
	"maps"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// remarks are what is odd but allowed, in words that stand beside the verdict.
func remarks(m results.Measurements) (all []string) {
	for _, what := range slices.Sorted(maps.Keys(m.Oddities)) {
		all = append(all, fmt.Sprintf("%s: %s.", what, words.Count(m.Oddities[what])))
	}
	if failed := m.Counters[results.HealthProbesFailed]; failed > 0 {
		all = append(all, fmt.Sprintf("Requests to /healthz that failed: %s of %s.", words.Count(failed), words.Count(m.Counters[results.HealthProbes])))
	}
	return all
}
