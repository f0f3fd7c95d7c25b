package metrics

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"wealdsim/results"
)

// Live serves a run's figures to Prometheus while it goes on. Its methods do nothing on nil.
type Live struct {
	stop     func()
	scrapers scrapers

	mu     sync.Mutex
	total  results.Measurements
	levels map[results.Gauge]levels
}

// remembered is how many seconds of a gauge are kept. It is longer than a worker may be silent before it counts as lost.
const remembered = 15

// levels holds a gauge's values for the newest seconds. Each is a sum, to which every loop of every worker adds its share when it gets there.
type levels map[int]level

type level struct {
	shares int
	value  float64
}

func (ls levels) add(second int, share float64) {
	ls[second] = level{ls[second].shares + 1, ls[second].value + share}
	maps.DeleteFunc(ls, func(old int, _ level) bool { return old <= second-remembered })
}

// whole returns the newest value that has as many shares as any, so that a second which some worker has yet to report is not shown.
func (ls levels) whole() float64 {
	var best level
	for _, second := range slices.Sorted(maps.Keys(ls)) {
		if ls[second].shares >= best.shares {
			best = ls[second]
		}
	}
	return best.value
}

var (
	liveBuckets = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30}
	liveGauges  = map[results.Gauge]string{
		results.Online:     "Devices that are connected.",
		results.CatchingUp: "Connected devices that are fetching what they missed.",
		results.Outbox:     "Envelopes that wait for an ack.",
	}
)

// ServeLive starts serving on that address. With no address it returns nil.
func ServeLive(address string) (l *Live, err error) {
	if address == "" {
		return nil, nil
	}
	l = &Live{levels: map[results.Gauge]levels{}, scrapers: scrapers{seen: map[string]scraper{}}}
	l.stop, err = serve(address, prometheus.CollectorFunc(l.collect), &l.scrapers)
	if err != nil {
		return nil, err
	}
	return l, nil
}

// AwaitScrape keeps the final figures up until they have been scraped. It reports whether they were missed.
func (l *Live) AwaitScrape(ctx context.Context) (missed bool) {
	return l != nil && !l.scrapers.await(ctx)
}

// Close stops serving.
func (l *Live) Close() {
	if l != nil {
		l.stop()
	}
}

// Add counts a sample in. Any goroutine may call it.
func (l *Live) Add(s results.Sample) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total.Add(results.Measurements{Counters: s.Counts, Histograms: s.Latency})
	for g, v := range s.Gauges {
		if l.levels[g] == nil {
			l.levels[g] = levels{}
		}
		l.levels[g].add(s.Second, v)
	}
}

func (l *Live) collect(out chan<- prometheus.Metric) {
	l.mu.Lock()
	defer l.mu.Unlock()
	desc := func(name, help string) *prometheus.Desc { return prometheus.NewDesc("wealdsim_"+name, help, nil, nil) }
	for _, c := range results.CounterNames() {
		name := string(c)
		if rest, isBytes := strings.CutPrefix(name, "bytes_"); isBytes {
			name = rest + "_bytes" // Prometheus puts the unit last
		}
		out <- prometheus.MustNewConstMetric(desc(name+"_total", c.Spec().Means), prometheus.CounterValue, float64(l.total.Counters[c]))
	}
	for g, help := range liveGauges {
		out <- prometheus.MustNewConstMetric(desc(string(g), help), prometheus.GaugeValue, l.levels[g].whole())
	}
	for _, spec := range results.Latencies() {
		m, name := spec.Measure, spec.Metric
		if name == "" {
			continue
		}
		h, sum, buckets := l.total.Histograms[m], 0.0, map[float64]uint64{}
		for _, bound := range liveBuckets {
			buckets[bound] = 0
		}
		for _, b := range h {
			seconds := float64(b[0]) / 1e6
			sum += seconds * float64(b[1])
			for _, bound := range liveBuckets {
				if seconds <= bound {
					buckets[bound] += uint64(b[1])
				}
			}
		}
		help := "The run's " + string(m) + " measure, from the moment that a send was due."
		out <- prometheus.MustNewConstHistogram(desc(name+"_seconds", help), uint64(h.Count()), sum, buckets)
	}
}
