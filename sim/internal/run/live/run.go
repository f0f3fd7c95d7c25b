// Package live shows a run while it goes on: its health on one line, and a page for a browser.
package live

import (
	"slices"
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

// end takes the verdicts, and returns them. A check that this run was seen to break keeps that witness, even if those of other parts have crowded it out.
func (r *Run) end(s results.Summary) results.Summary {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.Checks = slices.Clone(s.Checks)
	for i, c := range s.Checks {
		if w, seen := r.broken[c.Name]; seen && c.Verdict == results.Fail {
			s.Checks[i].Witnesses = append(slices.Clip(c.Witnesses), w)
		}
	}
	r.summary = s
	return s
}

// failed lists the checks that have been violated so far, each with its first witness.
func (r *Run) failed() (failed []results.Check) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.summary.Checks {
		if w, broken := r.broken[c.Name]; broken {
			c.Verdict, c.Witnesses = results.Fail, []results.Witness{w}
			failed = append(failed, c)
		}
	}
	return failed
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
	// Part says which part of its command the run is. Failed names the checks that any part has already violated, with commas between them.
	Part, Failed string
}

// health sums up the newest samples.
func (r *Run) health() Health {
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
	return h
}
