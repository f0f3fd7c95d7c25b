package display

import (
	"fmt"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// Account is an event on one line: whom it hit, the latencies of its window, and for a fault what it cost and how long the recovery took.
// It is "" for an event that has none of those.
func Account(e results.Event) string {
	var parts []string
	switch {
	case e.NotReached && (e.Fault || e.Name != ""):
		return "not reached, since the run stopped before it"
	case e.Window != nil:
		parts = windowParts(e)
	case e.Toll != nil:
		parts = []string{"hit " + e.Toll.Hit}
	}
	if e.Fault {
		parts = append(parts, faultParts(e)...)
	}
	return strings.Join(parts, "; ")
}

func windowParts(e results.Event) []string {
	w := e.Window
	parts := []string{"hit " + w.Hit}
	if e.Name != "" {
		parts[0] = strings.ReplaceAll(e.Kind, "-", " ") + " that " + parts[0]
		parts = append(parts, fmt.Sprintf("until %.4g s, %s and %s", w.End, tail(w, results.Ack), tail(w, results.Delivery)))
	}
	return append(parts, w.Notes...)
}

// tail gives a window's p99. With too few samples for one to lie beyond that, it gives the slowest.
func tail(w *results.Window, m results.Measure) string {
	switch l := w.Latency[m]; {
	case l.Count == 0:
		return fmt.Sprintf("no %s timed", m)
	case l.Count < 100:
		return fmt.Sprintf("%s max %s (of %d)", m, words.Millis(l.Max), l.Count)
	default:
		return fmt.Sprintf("%s p99 %s", m, words.Millis(l.P99))
	}
}

func faultParts(e results.Event) (parts []string) {
	if t := e.Toll; t != nil {
		if d := t.Delivery; d.Count > 0 {
			parts = append(parts, fmt.Sprintf("%s deliveries under it (%.2g%% of all) had p50 %s, p99 %s, max %s",
				words.Count(d.Count), min(100*t.Share, 99), words.Millis(d.P50), words.Millis(d.P99), words.Millis(d.Max)))
		}
		if t.Ack.Count > 0 {
			parts = append(parts, "acks took up to "+words.Millis(t.Ack.Max))
		}
	}
	after := func(what string, seconds *float64) string {
		if seconds == nil {
			return "not seen: " + what
		}
		return fmt.Sprintf("%s %.3g s after its end", what, *seconds)
	}
	return append(parts, after("devices back", e.Reconnected), after("rosters full", e.RosterFull))
}
