package display

import (
	"fmt"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// Had reports whether a run counted anything of that kind.
func Had(s results.Summary, k results.Kind) bool {
	return slices.ContainsFunc(k.Counters, func(c results.CounterSpec) bool { return s.Counters[c.Counter] > 0 })
}

// Read writes the run's figure for a reading.
func Read(s results.Summary, r results.Reading) string {
	if !r.Share {
		return words.Count(s.Counters[r.Counter])
	}
	var whole int64
	for _, c := range r.Counter.Spec().Whole {
		whole += s.Counters[c]
	}
	return fmt.Sprintf("%.2f%%", 100*float64(s.Counters[r.Counter])/float64(max(whole, 1)))
}
