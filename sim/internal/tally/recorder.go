package tally

import (
	"sync"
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
	bars := fineBars
	if r.Coarse {
		bars = coarseBars
	}
	for i, count := range r.hdr.Export().Counts {
		if count > 0 {
			h = append(h, [2]int64{bars()[i].To, count})
		}
	}
	return h
}

// These give the bounds of every bucket. Listing them takes far longer than reading a histogram's counts, so it is done once.
var fineBars, coarseBars = allBars(false), allBars(true)

func allBars(coarse bool) func() []hdrhistogram.Bar {
	return sync.OnceValue(func() []hdrhistogram.Bar {
		r := Recorder{Coarse: coarse}
		r.Record(longest)
		return r.hdr.Distribution()
	})
}

// Take returns the samples so far and forgets them.
func (r *Recorder) Take() results.Histogram {
	h := r.Histogram()
	if h != nil {
		r.hdr.Reset()
	}
	return h
}
