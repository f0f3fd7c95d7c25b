package check

import (
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/probe"
	"wealdsim/sim/internal/traffic/envelopes"
)

const (
	seenNotices = "notices"
	tellWithin  = 25 * time.Second
)

var downgradeIsTold = rule{
	name:   results.DowngradeIsTold,
	says:   "A reader that missed an envelope is told before any later envelope of that group, and † within 25 s of having drained.",
	strict: true,
	needs:  needsCell(results.DowngradeIsTold, "a stall-probe among envelopes"),
	watch: func(e *evidence) {
		c := telling{e}
		observe.On(e.Stream, c.notice)
		observe.On(e.Stream, func(o observe.Closed) { c.untold(o.Device) })
		observe.On(e.Stream, func(o observe.Ending) {
			for device := 0; device < e.Layout.Size && o.Flushed; device++ {
				c.untold(device)
			}
		})
		e.judgeCells(toldOrCut)
		e.followHoles(func(h hole) {
			what := "the notice for " + h.String() + " came only after a later envelope"
			e.violated(h.reader, h.Group, what, append(h.story, e.now(h.reader, "downgrade notice"))...)
		}, func(h hole) {
			e.violated(h.reader, h.Group, "the reader missed "+h.String()+" and was never told", h.story...)
		})
	},
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenNotices], "notices that came in time: "+words.Count(e.Seen[seenNotices]), "no probe missed an envelope")
	},
}

type telling struct{ *evidence }

// overdue returns the oldest envelope that a reader is owed, if it has by now waited too long for that or for a notice.
func (c telling) overdue(reader, g int) (missed *envelopes.Envelope, drained step) {
	for e := range envelopes.Of(c.Workspace).Owed(reader, g) {
		drained = step{At: max(c.Excuses.Drained(reader), e.AckAt), Device: reader, What: "has read everything queued"}
		if c.Now()-drained.At > tellWithin {
			missed = e
		}
		break
	}
	return missed, drained
}

func (c telling) notice(o observe.Notice) {
	missed, drained := c.overdue(o.Device, o.Group)
	if missed != nil {
		what := fmt.Sprintf("† the reader had drained for %.0f s before it was told that it had missed %s", (c.Now() - drained.At).Seconds(), missed)
		c.violated(o.Device, o.Group, what, append(missed.Story(), drained, c.now(o.Device, "downgrade notice"))...)
	} else if lacking, _ := envelopes.Of(c.Workspace).Lacking(o.Device, o.Group, c.Now()); lacking > 0 {
		c.seen(seenNotices, 1)
	}
}

// untold fails the notices that were overdue when a connection, or the run, ended.
func (c telling) untold(reader int) {
	for _, g := range c.Groups.Of(reader) {
		if missed, drained := c.overdue(reader, int(g)); missed != nil {
			what := "† the reader drained, and was never told that it had missed " + missed.String()
			c.violated(reader, int(g), what, append(missed.Story(), drained)...)
		}
	}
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
	case o.Envelope != nil && o.Envelope.Author == plan.Subject && !o.Envelope.Acked():
		return broken("a reader that stalled among envelopes sent one, and had neither an ack nor a close", o.Envelope.Story()...)
	case o.Notices == 0:
		return broken("a reader that stalled among envelopes missed some, and was never told", o.FreshEnvelope.Story()...)
	}
	return finding{}
}
