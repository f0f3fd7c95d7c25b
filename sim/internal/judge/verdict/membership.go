package verdict

import (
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
	for _, m := range results.Milestones() {
		took := "not within the run"
		if l := w.Latency[m.Measure]; l.Count > 0 {
			took = "after " + words.Millis(l.Max)
		}
		w.Notes = append(w.Notes, m.What+" "+took)
	}
}

func accountForLeave(w *results.Window, e scenarios.Event, _ *results.Result) {
	w.Hit = people(e.Count)
	if l := w.Latency[results.Removal]; l.Count > 0 {
		w.Notes = append(w.Notes, "connections closed within "+words.Millis(l.Max))
	}
}
