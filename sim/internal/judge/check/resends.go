package check

import (
	"fmt"
	"slices"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/probe"
)

// followResends holds a relay to acknowledging a repeated envelope with its first seq, and to storing it once.
func (c silentLoss) followResends() {
	if c.Layout.Probe == nil {
		return
	}
	observe.On(c.Stream, func(o probe.Resent) {
		for range o.Pushed {
			c.Tally.Odd("Envelopes that were pushed to a device which already had them")
		}
		f := resent(o)
		if f.broken != "" {
			f.unproven = c.excuseFor(o.Episode)
		}
		switch {
		case f.unproven != "" && c.Plan.Faulty():
			// The rest of the check stands, since the scenario's own faults may get in the probe's way.
			c.note("a resend proved nothing: " + f.unproven)
		case f.unproven != "":
			c.doubt("a resend proved nothing: " + f.unproven)
		case f.broken != "":
			c.fail(o.Episode, f.broken, o.Envelope.Story()...)
		default:
			c.note("an envelope that was sent again kept its seq, and was stored once")
		}
	})
}

func resent(o probe.Resent) finding {
	if o.Envelope == nil {
		return unproven("the envelope was not acknowledged and delivered in the first place")
	}
	subject := "an acknowledged envelope that was sent again"
	if o.Reconnected {
		subject += " on a new connection"
	}
	other := func(seq uint64) bool { return seq != o.Envelope.Seq }
	switch acked, served := slices.IndexFunc(o.Acks, other), slices.IndexFunc(o.Served, other); {
	case acked >= 0:
		return broken(fmt.Sprintf("%s was given seq %d in place of %d", subject, o.Acks[acked], o.Envelope.Seq))
	case served >= 0:
		return broken(fmt.Sprintf("%s is stored as seq %d too, beside %d", subject, o.Served[served], o.Envelope.Seq))
	case len(o.Served) > 0 && len(o.Acks) > 0:
		return finding{}
	case len(o.Acks) > 0:
		return unproven("the envelope could not be fetched afterwards")
	case o.Cut:
		return broken("the relay closed the connection over " + subject)
	case len(o.Refusals) > 0:
		return broken(fmt.Sprintf("%s was refused with %s, and never acknowledged", subject, o.Refusals[len(o.Refusals)-1]))
	case o.Spoiled != "":
		return unproven(o.Spoiled)
	case o.Unanswered:
		return unproven(noAnswer)
	}
	return broken(subject + " had no answer, although a later request had one")
}
