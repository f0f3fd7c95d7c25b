package check

import (
	"fmt"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/probe"
)

var beatsNeverDisplace = rule{
	name: results.NoDisplacement,
	says: "A reader whose queue is full of beats still gets one small envelope, as the relay's own specification promises, " +
		"and † is not cut off for sending one.",
	strict: true,
	needs: func(p *plan.Plan) string {
		return unless(p.Stalls(scenarios.AmongBeats, scenarios.ReceiveEnvelope, scenarios.SendEnvelope),
			"a stall-probe that receives or sends an envelope meanwhile")
	},
	watch: func(e *evidence) { observe.On(e.Stream, func(o probe.Displacement) { judgeDisplacement(e, o) }) },
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenProbes], fmt.Sprintf("envelopes that got past a queue full of beats: %d", e.Seen[seenProbes]),
			"no probe missed beats both before and after an envelope")
	},
}

func judgeDisplacement(e *evidence, o probe.Displacement) {
	fail := func(what string) { e.fail(o.Trial, what, o.Envelope.Story()...) }
	switch own := o.Envelope.Author == plan.Subject; {
	case e.void(o.Trial):
	case o.Cut && own && o.Envelope.AckAt > o.CutAt:
		fail("† a device whose queue was full of beats sent one envelope, got no ack and was disconnected")
	case o.Cut:
		fail("a reader whose queue was full of beats was disconnected over one envelope")
	case o.Notices > 0:
		fail("beats took the place of one small envelope, and the reader was downgraded")
	case o.Unanswered:
		e.unproven(noAnswer)
	case !o.Envelope.Acked() || o.Envelope.Lacks(plan.Subject):
		fail("one small envelope did not get past a queue full of beats")
	case o.Unfilled:
		e.unproven(notFilled)
	default:
		e.seen(seenProbes, 1)
	}
}
