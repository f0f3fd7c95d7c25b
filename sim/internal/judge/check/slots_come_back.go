package check

import (
	"fmt"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
)

var slotsComeBack = rule{
	name:  results.SlotsComeBack,
	says:  "However devices leave, and at whatever stage of a connection, a full relay takes its whole number of connections and calls again. One address cannot hold more than a quarter of a declared cap without authenticating.",
	needs: func(p *plan.Plan) string { return unless(p.Has(scenarios.ProbeSlots), "a probe-slots event") },
	watch: func(e *evidence) {
		if e.Layout.Probe != nil {
			observe.On(e.Stream, func(o probe.Slots) { judgeSlots(e, o) })
			observe.On(e.Stream, func(o probe.Crowd) { judgeCrowd(e, o) })
		}
	},
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenProbes], "every slot came back", "the relay was never full")
	},
}

func judgeCrowd(e *evidence, o probe.Crowd) {
	if o.Open > o.Share && !e.excused(o.Episode) {
		what := fmt.Sprintf("the relay held %d connections that had not authenticated, and a quarter of its cap for each address is %d", o.Open, o.Share)
		w := e.witness(plan.Subject, 0, what, o.Story)[0]
		w.Cell = "unauthenticated-share"
		e.add(w)
	}
}

func judgeSlots(e *evidence, o probe.Slots) {
	for _, way := range o.Leaks {
		if !e.excused(o.Episode) {
			e.violatedIn(slug(way), plan.Subject, 0, fmt.Sprintf("the relay lost the slot of a %s when %s", o.Of, way), o.Story...)
		}
	}
	switch {
	case len(o.Leaks) > 0 || e.void(o.Episode):
	case o.Held == 0 && o.Of == "call":
		e.note("its table of calls was not tried, since it could not be filled")
	case o.Held == 0:
		e.unproven("no connection was turned away, so the relay has no cap, or a higher one than the event's `connections`")
	case o.Tried == 0:
		e.unproven("the relay was all but full before the probe began")
	default:
		e.seen(seenProbes, 1)
		e.note(fmt.Sprintf("%d ways to give up a %s were tried", o.Tried, o.Of))
	}
}
