package check

import (
	"fmt"

	"wealdsim/results"
)

const seenRows = "rows"

var beatsLeaveNoTrace = rule{
	says: "Beats do not move a group's head, never come back by backfill or reconciliation, and change no database row.",
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		rows := "no database was given, so rows were not compared"
		if e.Seen[seenRows] > 0 {
			rows = "no row changed"
		}
		return exercised(e.Seen[seenBeats], fmt.Sprintf("%d beats moved no head and did not come back; %s", e.Seen[seenBeats], rows),
			"no stretch of beats alone was audited")
	},
}

// Trace is a group before and after a stretch of beats alone.
type Trace struct {
	Delivered int
	// HeadBefore and HeadAfter are from SUB_ACK, and NextSeq is that of the envelope sent afterwards. Zero is no answer.
	HeadBefore, HeadAfter, NextSeq uint64
	// Returned counts the beats that a fresh subscription and a reconciliation from nothing brought.
	Returned int
	// RowsBefore and RowsAfter are digests of the workspace's rows, or empty with no database.
	RowsBefore, RowsAfter string
}

// JudgeTrace ends that trial.
func (w *Watch) JudgeTrace(t Trace) {
	const check = results.BeatsLeaveNoTrace
	switch {
	case w.void(check):
	case t.HeadBefore == 0 || t.HeadAfter == 0 || t.NextSeq == 0 || w.Cut:
		w.unproven(check, noAnswer)
	case t.Delivered == 0:
		w.unproven(check, "no beat was delivered")
	case t.HeadAfter != t.HeadBefore:
		w.fail(check, fmt.Sprintf("%d beats moved the group's head from %d to %d", t.Delivered, t.HeadBefore, t.HeadAfter))
	case t.NextSeq > t.HeadAfter+uint64(t.Delivered): // a gap is legal, but not one that the beats would fill
		w.fail(check, fmt.Sprintf("after %d beats, the seq that followed %d was %d", t.Delivered, t.HeadAfter, t.NextSeq))
	case t.Returned > 0:
		w.fail(check, fmt.Sprintf("%d beats came back to a reader that subscribed after them", t.Returned))
	case t.RowsBefore != t.RowsAfter && t.RowsBefore != "" && t.RowsAfter != "":
		w.fail(check, fmt.Sprintf("%d beats changed the workspace's rows in the database", t.Delivered))
	default:
		w.probe.ledger.seen(check, seenBeats, int64(t.Delivered))
		if t.RowsBefore != "" && t.RowsAfter != "" {
			w.passed(check, seenRows)
		}
	}
}
