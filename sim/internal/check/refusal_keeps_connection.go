package check

import (
	"maps"
	"slices"
	"strings"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/probe"
)

var refusalKeepsConnection = rule{
	name: results.RefusalKeepsOpen,
	says: "After each kind of refused beat, the same connection gets an envelope acknowledged.",
	needs: func(p *plan.Plan) string {
		refused := p.Has(scenarios.ProbeRefusals) || p.Has(scenarios.SpendBudget) || p.Stalls(scenarios.AmongBeats, scenarios.SendOversizeBeat)
		return unless(refused, "a probe-refusals event")
	},
	watch: func(e *evidence) {
		observe.On(e.Stream, func(o probe.Refusal) { judgeRefusal(e, o) })
		observe.On(e.Stream, func(o probe.Untried) { e.note(o.Kind + " was not exercised: " + o.Why) })
	},
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		kinds := slices.Sorted(maps.Keys(e.Seen))
		return exercised(int64(len(kinds)), "the connection outlived: "+strings.Join(kinds, ", "), "no beat was refused")
	},
}

func judgeRefusal(e *evidence, o probe.Refusal) {
	switch {
	case e.void(o.Trial):
	case o.Cut:
		e.fail(o.Trial, "the relay closed the connection over "+o.Kind)
	case o.Unanswered || o.Envelope == nil:
		e.unproven(noAnswer)
	case !o.Envelope.Acked():
		e.fail(o.Trial, "after "+o.Kind+", the connection's next envelope was not acknowledged", o.Envelope.Story()...)
	case len(o.Refusals) == 0:
		e.note("the relay did not refuse " + o.Kind)
		e.Tally.Odd("Times that the relay did not refuse " + o.Kind)
	case o.Unfilled:
		e.unproven(notFilled)
	default:
		e.seen(o.Kind, 1)
	}
}
