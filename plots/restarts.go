package plots

import (
	"fmt"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
	"wealdsim/results"
)

func restartTable(s results.Summary) display.Block {
	t := display.Block{
		Title: "Restarts", Modelled: s.Modelled(), Head: []string{"Event", "Devices dropped", "Came back", "Outage", "All back after"},
		Note: "Timed from the first lost connection: the outage until a device was let in again, and all back until the last had caught up. " +
			"Both include the devices' own backoff.",
	}
	seen := func(after *float64) string {
		if after == nil {
			return "not seen"
		}
		return words.Millis(new(1000 * *after))
	}
	for _, r := range s.Restarts {
		name := fmt.Sprintf("#%d", r.Event)
		if r.Event >= 0 && r.Event < len(s.Events) {
			name += " " + s.Events[r.Event].Label
		}
		t.Add(name, words.Count(r.Dropped), words.Count(r.Back), seen(r.Outage), seen(r.AllBack))
	}
	return t
}
