package probe

import (
	"fmt"

	"wealdsim/sim/internal/check"
	"wealdsim/sim/internal/device"
)

const traceBeats = 20

// trace compares a group before and after a stretch of beats alone.
func (r *Rig) trace() {
	var outcome check.Trace
	answered := true
	// look adds the steps that fetch the group from the start, and read its head and its rows.
	look := func(head *uint64, rows *string) {
		read := r.Rows == nil
		r.Do(func() { r.probe.Refetch(0) }).Within(patience, r.probe.CaughtUp)
		r.Do(func() {
			*head = r.probe.Head(0)
			r.watch.Tell(r.probe.Record, fmt.Sprintf("subscribes from the start: the head is %d", *head))
			if !read {
				r.Rows(func(digest string) { *rows, read = digest, true })
			}
		})
		r.Within(patience, func() bool { return read })
	}

	r.startWatch()
	r.Do(func() { r.writer.Write(0, smallEnvelope, r.now()) })
	r.barrier(&answered, r.writer)
	look(&outcome.HeadBefore, &outcome.RowsBefore)
	r.Do(func() {
		for range traceBeats {
			r.writer.Beat(device.Beat{}, r.now())
		}
		r.watch.Tell(r.writer.Record, fmt.Sprintf("sends %d beats", traceBeats))
	})
	r.barrier(&answered, r.writer)
	r.barrier(&answered, r.probe)
	r.Do(func() { outcome.Delivered = r.watch.Beats })
	look(&outcome.HeadAfter, &outcome.RowsAfter)

	var next *check.Envelope
	r.Do(func() { next = r.writer.Write(0, smallEnvelope, r.now()) })
	r.barrier(&answered, r.writer)
	r.Do(func() {
		if outcome.Returned = r.watch.Beats - outcome.Delivered; answered {
			outcome.NextSeq = next.Seq()
		}
		r.watch.JudgeTrace(outcome)
	})
}
