package diagnose

import (
	"slices"
	"time"

	"wealdsim/results"
)

// Stretch is some points of a run's series.
type Stretch struct {
	Points []results.Sample
	step   int
}

// Loaded is the stretch during which the load was on.
func Loaded(r *results.Result) Stretch {
	return Stretch{step: max(r.Series.Step, 1), Points: slices.DeleteFunc(slices.Clone(r.Series.Points), func(p results.Sample) bool {
		return p.Second < 0 || float64(p.Second) >= r.Summary.Duration || p.Gauges == nil
	})}
}

func (s Stretch) seconds() int { return len(s.Points) * s.step }

// start is the second of the first point, or nil if there is none.
func (s Stretch) start() *float64 {
	if len(s.Points) == 0 {
		return nil
	}
	return new(float64(s.Points[0].Second))
}

// Mean is a gauge's mean over the points at which it was read, or 0 if there were none.
func (s Stretch) Mean(g results.Gauge) float64 {
	var sum, n float64
	for _, p := range s.Points {
		if v, read := p.Gauges[g]; read {
			sum, n = sum+v, n+1
		}
	}
	return sum / max(n, 1)
}

func (s Stretch) has(g results.Gauge) bool {
	return slices.ContainsFunc(s.Points, func(p results.Sample) bool { _, read := p.Gauges[g]; return read })
}

// rate is the sum of some counters, per second.
func (s Stretch) rate(counters ...results.Counter) float64 {
	var sum int64
	for _, p := range s.Points {
		for _, c := range counters {
			sum += p.Counts[c]
		}
	}
	return float64(sum) / float64(max(s.seconds(), 1))
}

func (s Stretch) latency(m results.Measure) (all results.Histogram) {
	for _, p := range s.Points {
		all = all.Merge(p.Latency[m])
	}
	return all
}

// usual is the median over the points of each one's median. The backlog of one stall does not move it, however many samples it holds.
func (s Stretch) usual(m results.Measure) time.Duration {
	var medians []time.Duration
	for _, p := range s.Points {
		if h := p.Latency[m]; h.Count() > 0 {
			medians = append(medians, h.Percentile(50))
		}
	}
	if len(medians) == 0 {
		return 0
	}
	slices.Sort(medians)
	return medians[(len(medians)-1)/2]
}

func (s Stretch) where(is func(results.Sample) bool) Stretch {
	return Stretch{slices.DeleteFunc(slices.Clone(s.Points), func(p results.Sample) bool { return !is(p) }), s.step}
}

// mostly reports whether something is true of more than half of the points.
func (s Stretch) mostly(is func(results.Sample) bool) bool {
	return 2*len(s.where(is).Points) > len(s.Points)
}

// wait is how long healthy devices waited at a point, at p99.
func wait(p results.Sample) (longest time.Duration) {
	for _, l := range results.MainLatencies() {
		longest = max(longest, p.Latency[l.Measure].Percentile(99))
	}
	return longest
}

func (s Stretch) longestWait() (longest time.Duration) {
	for _, p := range s.Points {
		longest = max(longest, wait(p))
	}
	return longest
}

// worst is the point at which healthy devices waited longest, or -1 if none was timed.
func (s Stretch) worst() int {
	longest := s.longestWait()
	return slices.IndexFunc(s.Points, func(p results.Sample) bool { return longest > 0 && wait(p) == longest })
}

// slow is the points at which devices waited at least a fifth as long as at the worst.
func (s Stretch) slow() Stretch {
	longest := s.longestWait()
	return s.where(func(p results.Sample) bool { return longest > 0 && 5*wait(p) >= longest })
}

// window is the stretch of that length which begins at point i, or as near to it as fits.
func (s Stretch) window(i int) Stretch {
	from := max(min(i, len(s.Points)-window), 0)
	return Stretch{s.Points[from:min(from+window, len(s.Points))], s.step}
}

// first is the first second of the run of which something is true, or nil.
func (q inquiry) first(is func(results.Sample) bool) *float64 {
	return Stretch{Points: q.Series.Points}.where(is).start()
}

// firstCounted is the first second in which one of those counters rose.
func (q inquiry) firstCounted(counters ...results.Counter) *float64 {
	return q.first(func(p results.Sample) bool {
		return slices.ContainsFunc(counters, func(c results.Counter) bool { return p.Counts[c] > 0 })
	})
}
