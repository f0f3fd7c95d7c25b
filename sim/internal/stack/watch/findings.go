package watch

import (
	"fmt"
	"maps"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// Findings are what a watcher has measured.
type Findings struct {
	Generator results.Usage
	// Relay, Database, Proxy and Storage are nil if they were not watched, or not for all of the run.
	Relay, Database, Proxy, Storage *results.Usage
	// Measurements hold the probes of /healthz, the seconds of a busy host, and a doubt for each gap in something that the user asked to watch.
	Measurements results.Measurements
	Notes        []string
}

// Findings returns what has been measured so far.
func (w *Watcher) Findings() Findings {
	w.mu.Lock()
	defer w.mu.Unlock()
	h := &w.health
	f := Findings{Generator: w.generator.usage, Relay: w.relay.total(w.load), Database: w.database.total(w.load), Proxy: w.proxy.total(w.load)}
	f.Storage = w.storage.total(w.load)
	m := &f.Measurements
	m.BusyHost = maps.Clone(w.neighbours.crowded)
	m.Histograms = map[results.Measure]results.Histogram{results.Health: h.latency.Histogram()}
	if h.probes > 0 {
		m.Counters = map[results.Counter]int64{results.HealthProbes: h.probes, results.HealthProbesFailed: h.failed}
	}
	if w.diskFilled.Load() {
		m.Doubts = append(m.Doubts, results.Reason{Kind: results.DiskFull, Text: "The disk under TMPDIR, which holds the relay's store, filled up."})
	}
	for _, c := range w.costs() {
		if g := c.flaw(w.load); g.cause != nil {
			m.Doubts = append(m.Doubts, g.explain(w.load, c.whose+" CPU and memory are therefore not reported."))
		} else if c.followed {
			f.Notes = append(f.Notes, c.whose+" CPU and memory were followed across a restart. "+
				"The total lacks the CPU used between the last reading and each stop, which were a second apart at most.")
		}
	}
	switch g := w.readyGap.or(w.readyDown); {
	case g.cause == nil:
	case g.flag != "":
		m.Doubts = append(m.Doubts, g.explain(w.load, "The relay's pool and refused connections are known for part of the run at most."))
	case !w.readyAnswered:
		f.Notes = append(f.Notes, words.Plain(fmt.Sprintf("Some of the relay's figures could not be read: %v.", g.cause)))
	}
	switch {
	case h.turnedAway > 0 && h.probes > 0:
		f.Notes = append(f.Notes, "Some probes of /healthz were redirected or turned away, and its figures leave those out.")
	case h.turnedAway > 0:
		f.Notes = append(f.Notes, "The target does not serve /healthz, so its health was not probed.")
	}
	return f
}
