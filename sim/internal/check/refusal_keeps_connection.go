package check

import (
	"maps"
	"slices"
	"strings"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
)

var refusalKeepsConnection = rule{
	says: "After each kind of refused beat, the same connection gets an envelope acknowledged.",
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		kinds := slices.Sorted(maps.Keys(e.Seen))
		return exercised(int64(len(kinds)), "the connection outlived: "+strings.Join(kinds, ", "), "no beat was refused")
	},
}

// Refusal is what followed a beat that the relay was meant to refuse.
type Refusal struct {
	// Kind completes "the connection outlived …".
	Kind   string
	SentAt time.Duration
	// Saturated says that the probe was meant to have a queue full of beats at the time.
	Saturated bool
	// Envelope was sent after the beat. It is nil if the connection did not last that long.
	Envelope *Envelope
	// Flushed says that the probe has had an answer to a request made after the envelope.
	Flushed bool
}

// JudgeRefusal ends that trial.
func (w *Watch) JudgeRefusal(r Refusal) {
	const check = results.RefusalKeepsOpen
	switch {
	case w.void(check):
	case w.Cut:
		w.fail(check, "the relay closed the connection over "+r.Kind)
	case !r.Flushed || r.Envelope == nil:
		w.unproven(check, noAnswer)
	case len(w.Refusals) == 0:
		w.probe.ledger.note(check, "the relay did not refuse "+r.Kind)
	case !r.Envelope.Acked():
		w.fail(check, "after "+r.Kind+", the connection's next envelope was not acknowledged", r.Envelope.story()...)
	case r.Saturated && (w.missed(0, r.SentAt) == 0 || w.missed(r.SentAt, clock.Never) == 0):
		w.unproven(check, notFilled)
	default:
		w.passed(check, r.Kind)
	}
}
