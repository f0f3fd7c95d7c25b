package tally

import (
	"time"

	"wealdsim/results"
)

// Manifest notes that one of so many files was accepted after that long. Its time counts only if no fault was on.
func (t *Tally) Manifest(files int, took time.Duration, healthy bool) {
	seen := results.Lists{Longest: files}
	if healthy {
		unit := 1
		for files >= 10*unit {
			unit *= 10
		}
		var r Recorder
		r.Record(took)
		seen.Times = map[int]results.Histogram{(files + unit/2) / unit * unit: r.Histogram()}
	}
	t.total.Lists.Add(seen)
}
