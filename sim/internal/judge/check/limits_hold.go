package check

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/protocol/wire"
)

var limitsHold = rule{
	name: results.LimitsHold,
	says: "A beat of 4,096 bytes passes and one of 4,097 does not. The budget is at least 60 a minute, is enforced at the figure " +
		"that the refusal states, and returns. Every beat is either forwarded or refused, and never both. " +
		"Commits, signals and media are held to their own limits in the same way.",
	needs: func(p *plan.Plan) string { return unless(p.Has(scenarios.ProbeLimits), "a probe-limits event") },
	watch: func(e *evidence) {
		if e.Layout.Probe != nil {
			observe.On(e.Stream, func(o probe.Limits) { judgeLimits(e, o) })
			observe.On(e.Stream, func(o probe.MediaLimits) { judgeMediaLimits(e, o) })
		}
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
		return exercised(e.Seen[seenProbes], "the largest size passes, and a byte more does not", "the limits were not probed")
	},
}

func judgeLimits(e *evidence, o probe.Limits) {
	var accepted, delivered int
	for _, v := range []probe.Volley{o.Largest, o.Burst, o.Paced, o.Afterwards} {
		accepted, delivered = accepted+v.Accepted(), delivered+v.Delivered
	}
	switch {
	case e.void(o.Episode):
	case slices.ContainsFunc(o.Refusals, wire.Unsupported.Is) && o.Of == scenarios.OfBeats:
		e.unproven("presence is off")
	case slices.ContainsFunc(o.Refusals, wire.Unsupported.Is) || o.Burst.Sent == 0 && !o.Cut && len(o.Largest.Refusals) == 0:
		e.unproven("the relay carries no " + o.Many)
	case len(o.Largest.Refusals) > 0:
		e.fail(o.Episode, o.Sized(o.Size)+" was refused with "+o.Largest.Refusals[0].String())
	case o.Cut:
		e.unproven("its connection was closed")
	case o.Unanswered:
		e.unproven(noAnswer)
	case len(o.Oversize.Refusals) == 0:
		e.fail(o.Episode, o.Sized(o.Size+1)+" was not refused")
	case o.Oversize.Delivered > 0:
		e.fail(o.Episode, o.Sized(o.Size+1)+" was refused and forwarded too")
	case delivered > accepted:
		e.fail(o.Episode, fmt.Sprintf("%d %s were refused and forwarded too", delivered-accepted, o.Many))
	case delivered < accepted && e.shed(o.Episode):
	case o.Largest.Delivered == 0:
		e.fail(o.Episode, o.Sized(o.Size)+" was not delivered")
	case delivered < accepted:
		e.fail(o.Episode, fmt.Sprintf("%d of the %d %s that were not refused were never delivered", accepted-delivered, accepted, o.Many))
	default:
		judgeBudget(e, o)
	}
}

func judgeMediaLimits(e *evidence, o probe.MediaLimits) {
	k := probe.KindOf(scenarios.OfMedia)
	// A burst may straddle the relay's seconds.
	stated := max(o.Burst.Stated(), k.Budget)
	most := stated * (int(o.Took.Seconds()) + 2)
	switch lacking := o.Largest.Delivered == 0 || o.Burst.Delivered < k.Budget || o.Afterwards.Delivered == 0; {
	case e.void(o.Episode):
	case o.Cut:
		e.unproven("its connection was closed")
	case o.Unanswered:
		e.unproven(noAnswer)
	case len(o.Largest.Refusals) > 0:
		e.fail(o.Episode, k.Sized(k.Size)+" was refused with "+o.Largest.Refusals[0].String())
	case o.Oversize.Delivered > 0:
		e.fail(o.Episode, k.Sized(k.Size+1)+" was forwarded")
	case len(o.Oversize.Refusals) == 0:
		e.fail(o.Episode, k.Sized(k.Size+1)+" was not refused")
	case lacking && e.shed(o.Episode):
	case o.Largest.Delivered == 0:
		e.fail(o.Episode, k.Sized(k.Size)+" was not delivered")
	case o.Burst.Delivered < k.Budget:
		e.fail(o.Episode, fmt.Sprintf("only %d frames of a stream passed in a second, and %d are promised", o.Burst.Delivered, k.Budget))
	case o.Burst.Delivered > most:
		e.fail(o.Episode, fmt.Sprintf("%d frames of a stream passed at once, against a limit of %d a second", o.Burst.Delivered, stated))
	case len(o.Burst.Refusals) == 0:
		e.unproven(fmt.Sprintf("none of %d frames of media was refused for its rate", o.Burst.Sent))
	case o.Afterwards.Delivered == 0:
		e.fail(o.Episode, "a stream's budget had not returned after two seconds")
	default:
		e.seen(seenProbes, 1)
		e.note(fmt.Sprintf("a stream of media is held to %d frames a second", stated))
	}
}

// judgeBudget allows a fixed minute, a sliding one and a token bucket alike.
func judgeBudget(e *evidence, o probe.Limits) {
	atOnce, stated := o.Largest.Delivered+o.Burst.Delivered, o.Burst.Stated()
	inMinute := atOnce + o.Paced.Delivered
	if o.Of != scenarios.OfBeats && (inMinute == o.Budget-1 || inMinute == stated-1) {
		atOnce, inMinute = atOnce+1, inMinute+1 // the oversize frame may have used up one of the budget, which is ruled out only for beats
	}
	// A token bucket refills while it is being emptied, and the paced frames cover slightly less than the whole minute.
	refilled, slack := int(float64(stated)*o.Took.Minutes()), 0
	if o.Paced.Delivered > 0 {
		slack = int(policy.BudgetSlack * float64(stated))
	}
	switch {
	case len(o.Burst.Refusals) == 0:
		e.unproven(fmt.Sprintf("none of %d %s was refused for budget", atOnce, o.Many))
	case inMinute < o.Budget:
		e.fail(o.Episode, fmt.Sprintf("only %d %s passed in a minute, and %d are promised", inMinute, o.Many, o.Budget))
	case o.Took >= time.Minute:
		e.unproven("spending the budget took more than a minute")
	case stated < o.Budget || atOnce > stated+refilled || inMinute < stated-slack:
		e.fail(o.Episode, fmt.Sprintf("%d %s passed in a minute, and the refusal states %d", inMinute, o.Many, stated))
	case o.Afterwards.Delivered == 0:
		e.fail(o.Episode, "the "+o.One+" budget had not returned after a minute")
	default:
		e.seen(seenProbes, 1)
		e.note(fmt.Sprintf("the budget is %d %s a minute, as stated, and returns", stated, o.Many))
		if atOnce < stated {
			e.note(fmt.Sprintf("only %d %s may come at once", atOnce, o.Many))
		}
	}
}
