package results

import (
	"math"
	"time"
)

// Histogram is a distribution of durations: pairs of a bucket's highest value
// in microseconds and its count, ascending. Merging two loses nothing.
type Histogram [][2]int64

// Count is the number of samples.
func (h Histogram) Count() (n int64) {
	for _, b := range h {
		n += b[1]
	}
	return n
}

// Percentile is the least value that p percent of the samples do not exceed, or 0 with no samples.
func (h Histogram) Percentile(p float64) time.Duration {
	// The small term keeps 99% of 1,000 from rounding up to rank 991.
	rank := int64(math.Ceil(p/100*float64(h.Count()) - 1e-9))
	for _, b := range h {
		if rank -= b[1]; rank <= 0 {
			return time.Duration(b[0]) * time.Microsecond
		}
	}
	return 0
}

// Merge returns the samples of both. Neither is changed.
func (h Histogram) Merge(o Histogram) Histogram {
	sum := make(Histogram, 0, max(len(h), len(o)))
	for len(h) > 0 && len(o) > 0 {
		switch a, b := h[0], o[0]; {
		case a[0] < b[0]:
			sum, h = append(sum, a), h[1:]
		case a[0] > b[0]:
			sum, o = append(sum, b), o[1:]
		default:
			sum, h, o = append(sum, [2]int64{a[0], a[1] + b[1]}), h[1:], o[1:]
		}
	}
	return append(append(sum, h...), o...)
}

// Latency sums up a histogram. With no samples, every figure is null.
type Latency struct {
	Count int64    `json:"count"`
	P50   *float64 `json:"p50_ms"`
	P90   *float64 `json:"p90_ms"`
	P99   *float64 `json:"p99_ms"`
	P999  *float64 `json:"p999_ms"`
	Max   *float64 `json:"max_ms"`
}

// Latency returns the usual percentiles.
func (h Histogram) Latency() Latency {
	l := Latency{Count: h.Count()}
	if l.Count > 0 {
		ms := func(p float64) *float64 { return new(float64(h.Percentile(p).Microseconds()) / 1000) }
		l.P50, l.P90, l.P99, l.P999, l.Max = ms(50), ms(90), ms(99), ms(99.9), ms(100)
	}
	return l
}
