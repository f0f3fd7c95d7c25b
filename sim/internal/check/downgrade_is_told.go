package check

import (
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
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
	needs:  needsEnvelopeStall,
	watch: func(e *evidence) {
		c := telling{e}
		observe.On(e.Stream, c.notice)
		observe.On(e.Stream, func(o observe.Closed) { c.untold(o.Device) })
		observe.On(e.Stream, func(o observe.Ending) {
			for device := 0; device < e.Layout.Size && o.Flushed; device++ {
				c.untold(device)
			}
		})
		observe.On(e.Stream, c.stalled)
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

func needsEnvelopeStall(p *plan.Plan) string {
	return unless(p.Stalls(scenarios.AmongEnvelopes, ""), "a stall-probe among envelopes")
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

func (c telling) stalled(o probe.EnvelopeStall) {
	switch {
	case c.void(o.Trial), o.Notices > 0:
	case o.Cut:
		c.unproven("the relay disconnected the probe instead")
	default:
		c.unproven(notFilled)
	}
}
