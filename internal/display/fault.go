package display

import (
	"fmt"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// Aftermath is a fault on one line: whom it hit, latency under it, and how long the recovery took.
func Aftermath(e results.Event) string {
	var parts []string
	if t := e.Toll; t != nil {
		parts = append(parts, "hit "+t.Hit)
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
	return strings.Join(append(parts, after("devices back", e.Reconnected), after("rosters full", e.RosterFull)), "; ")
}
