package check

import (
	"fmt"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
)

var beatsNeverDisplace = rule{
	says:   "† A reader whose queue is full of beats is neither downgraded by one small envelope nor cut off for sending one.",
	strict: true,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenProbes],
			fmt.Sprintf("envelopes that got past a queue full of beats: %d", e.Seen[seenProbes]), "no probe missed beats both before and after an envelope")
	},
}

// JudgeDisplacement ends a trial in which one envelope went to or from a probe that stalled among beats.
// flushed says that the probe has drained and has had an answer since.
func (w *Watch) JudgeDisplacement(e *Envelope, flushed bool) {
	const check = results.NoDisplacement
	own := e.author == w.probe
	switch {
	case w.void(check):
	case w.Cut && own && e.ackAt > w.cutAt:
		w.fail(check, "† a device whose queue was full of beats sent one envelope, got no ack and was disconnected", e.story()...)
	case w.Cut:
		w.fail(check, "† a reader whose queue was full of beats was disconnected over one envelope", e.story()...)
	case w.Notices > 0:
		w.fail(check, "† beats took the place of one small envelope, and the reader was downgraded", e.story()...)
	case !flushed:
		w.unproven(check, noAnswer)
	case !e.Acked() || e.Awaits(w.probe):
		w.fail(check, "† one small envelope did not get past a queue full of beats", e.story()...)
	case w.missed(0, e.sentAt) == 0 || w.missed(e.sentAt, clock.Never) == 0:
		w.unproven(check, notFilled)
	default:
		w.passed(check, seenProbes)
	}
}
