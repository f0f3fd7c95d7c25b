package tally

import (
	"math/bits"
	"time"

	"wealdsim/results"
)

const (
	longest = 7 * 24 * time.Hour
	// A bucket holds the microseconds that share so many leading bits. These are HdrHistogram's buckets for three digits, and for two.
	fineBits, coarseBits = 11, 8
)

// Recorder collects durations. The zero value is ready, and its memory follows the longest sample.
type Recorder struct {
	// Coarse keeps two digits rather than three, for a recorder that is read every second.
	Coarse bool
	counts []int64 // by bucket
}

func (r *Recorder) leadingBits() int {
	if r.Coarse {
		return coarseBits
	}
	return fineBits
}

// Record adds a sample.
func (r *Recorder) Record(d time.Duration) {
	us, kept := uint64(min(max(d, 0), longest))/uint64(time.Microsecond), r.leadingBits()
	dropped := max(bits.Len64(us)-kept, 0)
	bucket := dropped<<(kept-1) + int(us>>dropped)
	if bucket >= len(r.counts) {
		r.counts = append(r.counts, make([]int64, bucket+1-len(r.counts))...)
	}
	r.counts[bucket]++
}

// highest is the most microseconds that a sample in a bucket can have.
func (r *Recorder) highest(bucket int) int64 {
	kept := r.leadingBits()
	dropped := max(bucket>>(kept-1)-1, 0)
	return int64(bucket-dropped<<(kept-1)+1)<<dropped - 1
}

// Histogram returns the samples so far.
func (r *Recorder) Histogram() results.Histogram {
	var h results.Histogram
	for bucket, count := range r.counts {
		if count > 0 {
			h = append(h, [2]int64{r.highest(bucket), count})
		}
	}
	return h
}

// Take returns the samples so far and forgets them.
func (r *Recorder) Take() results.Histogram {
	h := r.Histogram()
	r.counts = r.counts[:0]
	return h
}
