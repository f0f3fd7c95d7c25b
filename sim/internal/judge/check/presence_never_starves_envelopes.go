package check

import (
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/protocol/wire"
)

const seenEnvelopes = "envelopes"

var presenceNeverStarves = rule{
	name: results.NoStarvation,
	says: "A spent beat budget leaves the envelope allowance whole. " +
		"In a beat burst, ack and delivery p99 stay within twice the calm figure plus 50 ms, and under 1 s.",
	needs: func(p *plan.Plan) string {
		return unless(p.Has(scenarios.BeatBurst) && p.Has(scenarios.SpendBudget), "a beat-burst and a spend-budget event")
	},
	loadSensitive: inAnyScenario,
	watch:         func(e *evidence) { observe.On(e.Stream, func(o probe.SpentBudget) { judgeSpentBudget(e, o) }) },
	percentiles: []results.Measure{
		results.Ack.In(results.Calm), results.Ack.In(results.Burst), results.Delivery.In(results.Calm), results.Delivery.In(results.Burst),
	},
	weigh: func(e results.Evidence, m results.Measurements) (results.Verdict, string) {
		ack, ackFigures := withinBound(m, results.Ack, results.Burst)
		delivery, deliveryFigures := withinBound(m, results.Delivery, results.Burst)
		budget, budgetFigures := exercised(e.Seen[seenEnvelopes],
			words.Count(e.Seen[seenEnvelopes])+" envelopes passed on a spent beat budget", "no beat was refused for budget")
		verdicts, figures := []results.Verdict{ack, delivery, budget}, []string{"in the burst, " + ackFigures, deliveryFigures, budgetFigures}
		for _, worst := range []results.Verdict{results.Fail, results.NotExercised} {
			if i := slices.Index(verdicts, worst); i >= 0 {
				return worst, figures[i]
			}
		}
		return results.Pass, strings.Join(figures, "; ")
	},
}

func judgeSpentBudget(e *evidence, o probe.SpentBudget) {
	acked := 0
	for _, envelope := range o.Envelopes {
		if envelope.Acked() {
			acked++
		}
	}
	// An operator may have set a lower allowance. The refusal then states a figure that the envelopes alone have reached.
	ownLimit := func(r wire.Error) bool {
		inBytes := r.Limit() > acked*o.Bytes/2 && r.Limit() < (acked+1)*o.Bytes
		return r.Class == wire.ClassQuota && acked > 0 && (r.Limit() == acked || inBytes)
	}
	const spent = "with its beat budget spent, "
	switch later := o.Refusals[o.BeatRefusals:]; {
	case e.void(o.Episode):
	case !slices.ContainsFunc(o.Refusals[:o.BeatRefusals], wire.RateLimited.Is):
		e.unproven("no beat was refused for budget")
	case len(o.Envelopes) == 0:
		e.unproven("the connection did not outlive the refused beat")
	case len(later) > 0 && !ownLimit(later[0]):
		e.fail(o.Episode, fmt.Sprintf(spent+"the connection was refused %s after %d envelopes", later[0], acked))
	case o.Cut:
		e.fail(o.Episode, fmt.Sprintf(spent+"the connection was closed after %d envelopes", acked))
	case o.Unanswered:
		e.unproven(noAnswer)
	case len(later) == 0 && acked < len(o.Envelopes):
		e.fail(o.Episode, fmt.Sprintf(spent+"only %d of the connection's %d envelopes were acknowledged", acked, len(o.Envelopes)))
	case o.Straddled:
		e.unproven("the relay took more than one clock minute over the envelope allowance")
	default:
		e.seen(seenEnvelopes, acked)
		if len(later) > 0 {
			e.Tally.Odd("Probes that met an envelope allowance below the default, " + later[0].String())
		}
	}
}
