package display

import (
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// copies says what each backup and restore cost.
func copies(s results.Summary) Block {
	b := Block{ID: "backups", Title: "Backup and restore", Prose: true}
	add := func(what string, c results.Copying) {
		b.Add(fmt.Sprintf("%s at %.4g s", what, c.Start), copyText(c))
		if try := c.FirstTry; try != nil {
			b.Add("its first try", fmt.Sprintf("FAILED after %.3g s of that, with %s of memory: %s %s", try.Took, words.Bytes(try.PeakRSS), try.With, try.Why))
		}
	}
	for _, backup := range s.Backups {
		add("backup", backup.Copying)
		for _, m := range []results.Measure{results.Ack, results.Delivery} {
			b.Add(string(m)+" while it ran", spread(backup.During[m])+"; before it, "+spread(backup.Before[m]))
		}
	}
	for _, restore := range s.Restores {
		add("restore", restore.Copying)
		for _, seen := range s.Restarts {
			if seen.Event == restore.Event {
				b.Add("devices saw", seen.String())
			}
		}
	}
	return b
}

func copyText(c results.Copying) string {
	if c.Took == nil {
		return "not timed"
	}
	text := map[bool]string{true: "took ", false: "did NOT finish, and ended after "}[c.Done] + words.Duration(time.Duration(*c.Took*float64(time.Second)))
	if c.With != "" {
		text += " with " + c.With
	}
	if c.Bytes > 0 {
		text += "; " + words.Bytes(c.Bytes) + " on disk"
	}
	if c.PeakRSS > 0 {
		text += "; " + words.Bytes(c.PeakRSS) + " of memory at peak"
	}
	return text
}

// spread gives a median and a p99. With too few samples for one to lie beyond that, it gives the slowest.
func spread(l results.Latency) string {
	switch {
	case l.Count == 0:
		return "none was timed"
	case l.Count < 100:
		return fmt.Sprintf("p50 %s, max %s (of %d)", words.Millis(l.P50), words.Millis(l.Max), l.Count)
	}
	return fmt.Sprintf("p50 %s, p99 %s", words.Millis(l.P50), words.Millis(l.P99))
}
