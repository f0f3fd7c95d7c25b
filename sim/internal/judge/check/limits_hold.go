package check

import (
	"cmp"
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe/refusal"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/protocol/wire"
)

var limitsHold = rule{
	name: results.LimitsHold,
	says: "A frame of the largest size passes, and one of a byte more does not. Each kind of request has a budget, which is at least the published one, " +
		"is enforced at the figure that the refusal states, and returns. Every frame is either taken or refused, and never both.",
	needs: func(p *plan.Plan) string {
		return unless(p.Has(scenarios.ProbeLimits) || p.Has(scenarios.ProbeRefusals), "a probe-limits event")
	},
	watch: func(e *evidence) {
		e.judgeRefusals()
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
		return cellsHeld(e, "each limit and budget held at its very edge")
	},
}

// passed is how many of an exchange's frames the relay took.
func passed(b *refusal.Budget, x *refusal.Exchange) int {
	switch {
	case x == nil:
		return 0
	case b.Sparing:
		return x.PassedOn
	}
	return x.Sent - len(x.Errors)
}

// accounted judges whether each frame that spent a budget was either refused, or answered and delivered.
func accounted(b *refusal.Budget, x *refusal.Exchange) cellFinding {
	if f := misanswered(x.What, x.Errors, x.Refusals); !f.held() {
		return f
	}
	switch took, reached := x.Sent-len(x.Errors), x.PassedOn+x.Stored; {
	case reached > took || x.Replies > took:
		return surely("%d of %d frames were refused for the budget of %s, and taken too", max(reached, x.Replies)-took, x.Sent, b.Of)
	case x.Closed:
		return unlessDelayed("the relay closed a connection that was spending its budget of %s", b.Of)
	case x.Unanswered:
		return notShown(noAnswer)
	case b.Sparing:
	case x.Reply != 0 && x.Replies < took:
		return unlessDelayed("%d of the %d %s that were not refused had no answer", took-x.Replies, took, b.Of)
	case x.Forwarded && reached < took && len(b.Burst.Errors) > 0:
		return unlessDelayed("%d of the %d %s that were not refused were never delivered", took-reached, took, b.Of)
	}
	return cellFinding{}
}

// spent judges a budget. It allows a fixed window, a sliding one and a token bucket alike.
func spent(b *refusal.Budget) (f cellFinding, figure string) {
	for _, x := range []*refusal.Exchange{b.Burst, b.Paced, b.Afterwards} {
		if x != nil && f.held() {
			f = accounted(b, x)
		}
	}
	window := map[time.Duration]string{time.Second: "a second", time.Minute: "a minute"}[b.Window]
	windows := int(b.Took/b.Window) + 2 // that the burst may have touched
	switch {
	case !f.held():
		return f, ""
	case len(b.Burst.Errors) > 0:
	case b.Burst.Sent*b.Cost > windows*b.Figure:
		return surely("the relay has no budget of %s: it took %s in %s, against a limit of %s %s",
			b.Of, words.Count(b.Burst.Sent*b.Cost), tenths(b.Took), words.Count(b.Figure), window), ""
	default:
		return notShown("the relay was too slow for its budget of " + b.Of + " to be spent"), ""
	}

	stated := b.Burst.Errors[0].Limit()
	atOnce := passed(b, b.Burst) * b.Cost
	inWindow, limit := atOnce+passed(b, b.Paced)*b.Cost, cmp.Or(stated, b.Figure)
	// A token bucket refills while it is being emptied, and the paced frames cover slightly less than the whole window.
	most, slack := limit+int(float64(limit)*float64(b.Took)/float64(b.Window)), b.Cost-1
	if b.Straddled || b.Window == time.Second {
		most = windows * limit
	}
	if passed(b, b.Paced) > 0 {
		slack += int(policy.BudgetSlack * float64(limit))
	}
	short := inWindow+b.Cost <= b.Figure || inWindow < limit-slack
	switch {
	case (stated < b.Figure && (stated > 0 || !b.Unstated)) || (b.Declared && stated != b.Figure):
		return surely("%s %s passed in %s, the refusal states %s, and %s are promised", words.Count(inWindow), b.Of, window, words.Count(stated), words.Count(b.Figure)), ""
	case atOnce > most && stated > 0:
		return surely("%s %s passed at once, and the refusal states %s %s", words.Count(atOnce), b.Of, words.Count(stated), window), ""
	case short && b.Paced == nil:
		return cellFinding{skipped: fmt.Sprintf("%s %s passed at once, and the run is too short to offer the rest evenly", words.Count(atOnce), b.Of)}, ""
	case short:
		return unlessDelayed("only %s %s passed in %s, and the budget is %s", words.Count(inWindow), b.Of, window, words.Count(limit)), ""
	case b.Sparing && len(b.Burst.Errors) > int(b.Took.Seconds())+2:
		return surely("%d frames of media were refused at once, and a relay may say so only once a second", len(b.Burst.Errors)), ""
	}
	figure = fmt.Sprintf("the budget is %s %s %s", words.Count(cmp.Or(stated, inWindow)), b.Of, window)
	switch {
	case b.Paced == nil:
		return f, figure + "; the run is too short to see it return"
	case passed(b, b.Afterwards) == 0:
		return unlessDelayed("the budget of %s had not returned after %s", b.Of, window), ""
	}
	return f, figure + ", and returns"
}
