package watch

import (
	"net/http"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/tally"
)

// health is what the probes of /healthz have found.
type health struct {
	latency        tally.Recorder
	probes, failed int64
	// turnedAway counts the answers that say nothing about the relay, such as those of a proxy that passes only /relay.
	turnedAway int64
}

// probed counts one probe in. A status of 0 means that there was no answer.
func (w *Watcher) probed(second int, latency time.Duration, status int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	h := &w.health
	if status >= http.StatusMultipleChoices && status < http.StatusInternalServerError {
		h.turnedAway++
		return
	}
	s := results.Sample{
		Second: second, Counts: map[results.Counter]int64{results.HealthProbes: 1},
		Latency: map[results.Measure]results.Histogram{results.Health: {{latency.Microseconds(), 1}}},
	}
	h.probes++
	h.latency.Record(latency)
	if status < http.StatusOK || status >= http.StatusInternalServerError {
		s.Counts[results.HealthProbesFailed] = 1
		h.failed++
	}
	w.emit(s)
}
