// Package live shows a run while it goes on: its health on one line, and a page for a browser.
package live

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"wealdsim/results"
)

// recent is how many seconds the latency on the progress line covers.
const recent = 5

// Run is what has been seen of one run so far. Any goroutine may call its methods.
type Run struct {
	mu      sync.Mutex
	summary results.Summary // as it stood at the start, and then at the end
	// series counts its seconds on the engine's clock, on which the load starts at offset once it has begun.
	series  results.Series
	offset  *int
	refused int64
	broken  map[results.CheckName]results.Witness
}

// NewRun starts to follow a run. The summary must list its events, and the checks that it requires or allows to fail.
func NewRun(s results.Summary) *Run {
	return &Run{summary: s, series: results.NewSeries(s.Duration), broken: map[results.CheckName]results.Witness{}}
}

// Add counts a sample in.
func (r *Run) Add(s results.Sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	kept := map[results.Measure]results.Histogram{}
	for _, m := range measures {
		if h := s.Latency[m]; h != nil {
			kept[m] = h
		}
	}
	r.series.Add(results.Sample{Second: s.Second, Counts: s.Counts, Gauges: s.Gauges, Latency: kept})
	r.refused += s.Counts[results.Refusals] + s.Counts[results.ConnectsRefused]
	for name, w := range s.Broken {
		if first, seen := r.broken[name]; !seen || w.At < first.At {
			r.broken[name] = w
		}
	}
}

// Begin says at which second of the engine's clock the load starts, and what the target is.
func (r *Run) Begin(second int, target string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.offset, r.summary.Target = &second, target
}

// End takes the verdicts, which replace what was seen on the way.
func (r *Run) End(s results.Summary) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary = s
}

// Health is how a run is doing just now.
type Health struct {
	// Online is how many of the run's Devices are connected. Devices is 0 until they have been counted.
	Online, Devices int
	// AckP99 covers the last five seconds, devices under a fault included. It is 0 if no ack came in them.
	AckP99 time.Duration
	// Waiting is how many envelopes have no ack yet.
	Waiting int
	// Refused counts the relay's refusals of requests and of connections so far.
	Refused int64
	// Failed names the checks that have already been violated, with commas between them.
	Failed string
}

// Health sums up the newest samples.
func (r *Run) Health() Health {
	r.mu.Lock()
	defer r.mu.Unlock()
	h := Health{Refused: r.refused}
	var acks results.Histogram
	points := r.series.Points
	for i := max(len(points)-recent-1, 0); i < len(points); i++ {
		acks = acks.Merge(points[i].Latency[results.Ack]).Merge(points[i].Latency[impairedAck])
		// The newest second may still lack a worker's share, so it counts only while there is no other.
		if online, counted := points[i].Gauges[results.Online]; counted && (h.Devices == 0 || i < len(points)-1) {
			h.Online, h.Devices, h.Waiting = int(online), r.summary.Devices, int(points[i].Gauges[results.Outbox])
		}
	}
	h.AckP99 = acks.Percentile(99)
	var failed []string
	for _, name := range slices.Sorted(maps.Keys(r.broken)) {
		failed = append(failed, string(name))
	}
	h.Failed = strings.Join(failed, ", ")
	return h
}
