package verdict

import (
	"fmt"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
)

// This file finishes the lines of join and leave events.

func people(n scenarios.Count) string {
	if n == 1 {
		return "1 person"
	}
	return words.Count(int(n)) + " people"
}

func accountForJoin(w *results.Window, e scenarios.Event, _ *results.Result) {
	w.Hit = people(e.Count)
	for _, target := range results.JoinTargets() {
		took := "not within the run"
		if l := w.Latency[target.Measure]; l.Count > 0 {
			took = "after " + words.Millis(l.Max)
			if *l.Max > float64(target.Within.Milliseconds()) {
				took += ", too late"
			}
		}
		w.Notes = append(w.Notes, fmt.Sprintf("%s %s (target %s)", target.What, took, strings.NewReplacer("m0s", " min", "s", " s").Replace(target.Within.String())))
	}
}

func accountForLeave(w *results.Window, e scenarios.Event, _ *results.Result) {
	w.Hit = people(e.Count)
	if l := w.Latency[results.Removal]; l.Count > 0 {
		w.Notes = append(w.Notes, "connections closed within "+words.Millis(l.Max))
	}
}
