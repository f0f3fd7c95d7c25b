package check

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/probe"
	"wealdsim/sim/internal/traffic/beats"
	"wealdsim/sim/internal/wire"
)

var limitsHold = rule{
	name: results.LimitsHold,
	says: "A beat of 4,096 bytes passes and one of 4,097 does not. The budget is at least 60 a minute, is enforced at the figure " +
		"that the refusal states, and returns. Every beat is either forwarded or refused, and never both.",
	needs: func(p *plan.Plan) string { return unless(p.Has(scenarios.ProbeLimits), "a probe-limits event") },
	watch: func(e *evidence) {
		observe.On(e.Stream, func(o probe.Limits) { judgeLimits(e, o) })
		observe.On(e.Stream, func(o beats.Arrived) {
			if !o.Awaited && len(o.CT) > wire.MaxBeat {
				e.violated(o.Reader, o.Group, fmt.Sprintf("a beat of %d bytes was forwarded", len(o.CT)), e.arrival(o)...)
			}
		})
		observe.On(e.Stream, func(o beats.Contradicted) {
			if !o.Error.Is(wire.Unsupported) {
				e.violated(o.Sender, 0, "a beat was refused for budget and forwarded too", e.now(o.Sender, "ERROR "+o.Error.String()))
			}
		})
	},
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenProbes], "4,096 bytes pass and 4,097 do not", "the limits were not probed")
	},
}

func judgeLimits(e *evidence, o probe.Limits) {
	var accepted, delivered int
	for _, v := range []probe.Volley{o.Largest, o.Burst, o.Paced, o.Afterwards} {
		accepted, delivered = accepted+v.Accepted(), delivered+v.Delivered
	}
	switch {
	case e.void(o.Trial):
	case slices.ContainsFunc(o.Refusals, wire.Unsupported.Is):
		e.unproven("presence is off")
	case len(o.Largest.Refusals) > 0:
		e.fail(o.Trial, "a beat of 4,096 bytes was refused with "+o.Largest.Refusals[0].String())
	case o.Cut:
		e.unproven("its connection was closed")
	case o.Unanswered:
		e.unproven(noAnswer)
	case len(o.Oversize.Refusals) == 0:
		e.fail(o.Trial, "a beat of 4,097 bytes was not refused")
	case delivered > accepted:
		e.fail(o.Trial, fmt.Sprintf("%d beats were refused and forwarded too", delivered-accepted))
	case delivered < accepted && e.excused(o.Trial, true):
	case o.Largest.Delivered == 0:
		e.fail(o.Trial, "a beat of 4,096 bytes was not delivered")
	case delivered < accepted:
		e.fail(o.Trial, fmt.Sprintf("%d of the %d beats that were not refused were never delivered", accepted-delivered, accepted))
	default:
		judgeBudget(e, o)
	}
}

// judgeBudget allows a fixed minute, a sliding one and a token bucket alike.
func judgeBudget(e *evidence, o probe.Limits) {
	atOnce, stated := o.Largest.Delivered+o.Burst.Delivered, o.Stated()
	inMinute := atOnce + o.Paced.Delivered
	// A bucket refills while it is being emptied, and the paced beats begin and end a moment inside their minute.
	refilled, slack := int(float64(stated)*o.Took.Minutes()), 0
	if o.Paced.Delivered > 0 {
		slack = stated / 20
	}
	switch {
	case len(o.Burst.Refusals) == 0:
		e.unproven(fmt.Sprintf("none of %d beats was refused for budget", atOnce))
	case inMinute < wire.PublishedBeatBudget:
		e.fail(o.Trial, fmt.Sprintf("only %d beats passed in a minute, and %d are promised", inMinute, wire.PublishedBeatBudget))
	case o.Took >= time.Minute:
		e.unproven("spending the budget took more than a minute")
	case stated < wire.PublishedBeatBudget || atOnce > stated+refilled || inMinute < stated-slack:
		e.fail(o.Trial, fmt.Sprintf("%d beats passed in a minute, and the refusal states %d", inMinute, stated))
	case o.Afterwards.Delivered == 0:
		e.fail(o.Trial, "the beat budget had not returned after a minute")
	default:
		e.seen(seenProbes, 1)
		e.note(fmt.Sprintf("the budget is %d beats a minute, as stated, and returns", stated))
		if atOnce < stated {
			e.note(fmt.Sprintf("only %d of them may come at once", atOnce))
		}
	}
}
