package display

import (
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// compaction is an operator's answer about the run's compact events. It is empty if c is nil.
func compaction(c *results.Compaction) Block {
	b := Block{ID: "compacted", Title: "Compaction", Prose: true}
	if c == nil {
		return b
	}
	if c.TimedOut > 0 {
		b.Rows = append(b.Rows, Cells("timed out", fmt.Sprintf("in %s, so that %s envelopes stay; that breaks no promise, but such a log "+
			"cannot be compacted at once on this machine", words.Plural(c.TimedOut, "group"), words.Count(c.Left))).Marked(0, results.Inconclusive))
	}
	b.Add("freed", fmt.Sprintf("%s envelopes (%s) in %s, for %s of snapshots",
		words.Count(c.Envelopes), words.Bytes(c.Bytes), words.Plural(c.Groups, "group"), words.Bytes(c.SnapshotBytes)))
	b.Add("took", fmt.Sprintf("%s in all, and %s for the slowest group", words.Duration(time.Duration(c.Seconds*float64(time.Second))), words.Millis(c.Drop.Max)))
	acks := "no other device wrote meanwhile"
	if c.Ack.Count > 0 {
		acks = fmt.Sprintf("p50 %s and max %s meanwhile (of %s)", words.Millis(c.Ack.P50), words.Millis(c.Ack.Max), words.Count(c.Ack.Count))
	}
	if c.Ack.Count > 0 && c.CalmAck.Count > 0 {
		acks += fmt.Sprintf(", against %s and %s with no event on", words.Millis(c.CalmAck.P50), words.Millis(c.CalmAck.Max))
	}
	b.Add("acks", acks)
	return b
}
