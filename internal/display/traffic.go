package display

import (
	"fmt"
	"slices"
	"strings"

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

// line is a kind's line, with the run's figures in it.
func line(s results.Summary, k results.Kind) string {
	text := k.Line
	for _, r := range k.Readings {
		text = strings.Replace(text, "%s", Read(s, r), 1)
	}
	return text
}
