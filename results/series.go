package results

import (
	"cmp"
	"slices"
)

// Sample is what one part of a run measured in one second. Samples of the same
// second add up, so parts report apart, and a late finding (a beat that turns
// out to have been shed) is one more sample for the second that it concerns.
type Sample struct {
	// Second counts from the start of the load. Devices connect before 0.
	Second  int                   `json:"second"`
	Counts  map[Counter]int64     `json:"counts,omitempty"`
	Gauges  map[Gauge]float64     `json:"gauges,omitempty"`
	Latency map[Measure]Histogram `json:"latency,omitempty"`
	// Seen is, for some devices, the share of their connected peers that show them as present.
	Seen map[int]float64 `json:"seen,omitempty"`
	// Debts counts those of every kind that began or ended in this second.
	Debts Balance `json:"debts,omitzero"`
	// Waits has the longest wait that ended in this second, in milliseconds, for each band of readers, under the number of its first device.
	// Where several samples have one, the greatest counts.
	Waits map[int]float64 `json:"waits_ms,omitempty"`
	// Broken has the witness of each check that this part of the run has just seen violated for the first time. A Series leaves it out.
	Broken map[CheckName]Witness `json:"broken,omitempty"`
}

// maxPoints bounds the memory that a long run's series takes.
const maxPoints = 1800

// Series is a run's samples added up into points Step seconds apart. A point
// holds the counts and latencies of its whole step and the gauges read as its first second ends.
type Series struct {
	Step   int
	Points []Sample
}

// NewSeries returns an empty series for a run of that many seconds.
func NewSeries(seconds float64) Series { return Series{Step: 1 + max(int(seconds-1), 0)/maxPoints} }

// Add counts a sample into its point.
func (s *Series) Add(in Sample) {
	second := in.Second - (in.Second%s.Step+s.Step)%s.Step
	i, found := slices.BinarySearchFunc(s.Points, second, func(p Sample, at int) int { return cmp.Compare(p.Second, at) })
	if !found {
		s.Points = slices.Insert(s.Points, i, Sample{Second: second})
	}
	p := &s.Points[i]
	addAll(&p.Counts, in.Counts)
	mergeAll(&p.Latency, in.Latency)
	p.Debts = p.Debts.Plus(in.Debts, 1)
	if p.Waits == nil && len(in.Waits) > 0 {
		p.Waits = map[int]float64{}
	}
	for first, ms := range in.Waits {
		p.Waits[first] = max(p.Waits[first], ms)
	}
	if second == in.Second {
		addAll(&p.Gauges, in.Gauges)
		addAll(&p.Seen, in.Seen)
	}
}

func addAll[K comparable, V int64 | float64](to *map[K]V, from map[K]V) {
	if *to == nil && len(from) > 0 {
		*to = make(map[K]V, len(from))
	}
	for k, v := range from {
		(*to)[k] += v
	}
}

func mergeAll[K comparable](to *map[K]Histogram, from map[K]Histogram) {
	if *to == nil && len(from) > 0 {
		*to = make(map[K]Histogram, len(from))
	}
	for k, h := range from {
		(*to)[k] = (*to)[k].Merge(h)
	}
}
