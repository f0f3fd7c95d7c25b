package check

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/traffic/envelopes"
)

const (
	seenNotices = "notices"
)

var downgradeIsTold = rule{
	name:   results.DowngradeIsTold,
	says:   "A reader that missed an envelope is told before any later envelope of that group, and † within 25 s of having drained.",
	strict: true,
	needs:  needsCell(results.DowngradeIsTold, "a stall-probe among envelopes"),
	watch: func(e *evidence) {
		c := telling{e}
		observe.On(e.Stream, c.notice)
		observe.On(e.Stream, c.closed)
		e.onMissed(func(o ledger.Missed) {
			switch missed := o.Frame.(*envelopes.Envelope); {
			case o.Cause == ledger.ToldLate:
				e.broke(o, "was missed, and the notice came only after a later envelope")
			case o.Cause == ledger.Overtaken:
				e.broke(o, "was missed, and the reader was never told")
			case o.Cause == ledger.Lost && envelopes.Of(e.Workspace).Untold(o.Reader, missed) && c.overdue(o.Reader, missed):
				c.neverTold(o.Reader, missed)
			}
		}, results.OwedEnvelopes)
		e.judgeCells(toldOrCut)
	},
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenNotices], "notices that came in time: "+words.Count(e.Seen[seenNotices]), "no probe missed an envelope")
	},
}

type telling struct{ *evidence }

// drained is when a reader had read all that was queued ahead of an envelope.
func (c telling) drained(reader int, e *envelopes.Envelope) step {
	return step{At: max(c.Excuses.Drained(reader), e.AckAt), Device: reader, What: "has read everything queued"}
}

// overdue reports whether a reader has by now waited too long for an envelope, or for a notice in its place. The envelope may be nil.
func (c telling) overdue(reader int, e *envelopes.Envelope) bool {
	return e != nil && c.Now()-c.drained(reader, e).At > policy.NoticeDue
}

func (c telling) notice(o observe.Notice) {
	m := envelopes.Of(c.Workspace)
	if missed := m.OldestUntold(o.Device, o.Group); c.overdue(o.Device, missed) {
		drained := c.drained(o.Device, missed)
		what := fmt.Sprintf("† the reader had drained for %.0f s before it was told that it had missed %s", (c.Now() - drained.At).Seconds(), missed)
		c.violated(o.Device, o.Group, what, append(missed.Story(), drained, c.now(o.Device, "downgrade notice"))...)
	} else if lacking, _ := m.Lacking(o.Device, o.Group, c.Now()); lacking > 0 {
		c.seen(seenNotices, 1)
	}
}

// closed fails the notices that were overdue when a connection ended.
func (c telling) closed(o observe.Closed) {
	for _, g := range c.Groups.Of(o.Device) {
		if missed := envelopes.Of(c.Workspace).OldestUntold(o.Device, int(g)); c.overdue(o.Device, missed) {
			c.neverTold(o.Device, missed)
		}
	}
}

func (c telling) neverTold(reader int, missed *envelopes.Envelope) {
	what := "† the reader drained, and was never told that it had missed " + missed.String()
	c.violated(reader, missed.Group, what, append(missed.Story(), c.drained(reader, missed))...)
}

// toldOrCut judges a stall among envelopes. The rest of this file judges when the notice came.
func toldOrCut(o probe.Cell) finding {
	switch {
	case o.Cut && o.Meanwhile == "":
		return unproven("the relay disconnected the probe instead")
	case o.Unfilled:
		return unproven(notFilled)
	case o.Cut:
		return finding{} // an answer did not fit, and the next connection catches up
	case o.Unanswered:
		return unproven(noAnswer)
	case o.Ignored:
		return broken("a reader that stalled among envelopes made a request, and had neither an answer nor a close")
	case o.Envelope != nil && o.Envelope.Sender == plan.Subject && !o.Envelope.Acked():
		return broken("a reader that stalled among envelopes sent one, and had neither an ack nor a close", o.Envelope.Story()...)
	case o.Notices == 0:
		return broken("a reader that stalled among envelopes missed some, and was never told", o.FreshEnvelope.Story()...)
	}
	return finding{}
}
