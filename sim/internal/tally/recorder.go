package tally

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"wealdsim/results"
)

const longest = 7 * 24 * time.Hour

// Recorder collects durations. The zero value is ready, and costs nothing until it is used.
type Recorder struct {
	// Coarse keeps two digits rather than three, for a recorder that is read every second.
	Coarse bool
	hdr    *hdrhistogram.Histogram
}

// Record adds a sample.
func (r *Recorder) Record(d time.Duration) {
	if r.hdr == nil {
		digits := 3
		if r.Coarse {
			digits = 2
		}
		r.hdr = hdrhistogram.New(1, longest.Microseconds(), digits)
	}
	us := min(max(d, 0), longest).Microseconds()
	_ = r.hdr.RecordValue(us) // cannot fail within the bounds
}

// Histogram returns the samples so far.
func (r *Recorder) Histogram() results.Histogram {
	if r.hdr == nil || r.hdr.TotalCount() == 0 {
		return nil
	}
	var h results.Histogram
	for _, bar := range r.hdr.Distribution() {
		if bar.Count > 0 {
			h = append(h, [2]int64{bar.To, bar.Count})
		}
	}
	return h
}

// Take returns the samples so far and forgets them.
func (r *Recorder) Take() results.Histogram {
	h := r.Histogram()
	if h != nil {
		r.hdr.Reset()
	}
	return h
}
