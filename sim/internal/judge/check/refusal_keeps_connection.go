package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
)

const whileFull = "an oversize beat from a device with a full queue"

var refusalKeepsConnection = rule{
	name: results.RefusalKeepsOpen,
	says: "After each kind of refused beat, the same connection gets an envelope acknowledged.",
	needs: func(p *plan.Plan) string {
		refused := p.Has(scenarios.ProbeRefusals) || p.Has(scenarios.SpendBudget) || hasCell(p, results.RefusalKeepsOpen)
		return unless(refused, "a probe-refusals event")
	},
	watch: func(e *evidence) {
		observe.On(e.Stream, func(o probe.Refusal) {
			if !e.void(o.Episode) {
				e.conclude(o.Episode, outlived(e, o, false))
			}
		})
		e.judgeCells(func(o probe.Cell) finding {
			return outlived(e, probe.Refusal{Episode: o.Episode, Kind: whileFull, Envelope: o.Envelope}, o.Unfilled)
		})
		e.judgeRefusals()
	},
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		kinds := slices.DeleteFunc(slices.Sorted(maps.Keys(e.Seen)), func(k string) bool {
			return k == seenProbes || k == seenUnproven || k == seenCells || k == seenSkipped
		})
		if n := e.Seen[seenCells]; n > 0 {
			kinds = append(kinds, fmt.Sprintf("each refused beat in the table of refusals (cells tried: %d of %d)", n, n+e.Seen[seenSkipped]))
		}
		return exercised(int64(len(kinds)), "the connection outlived: "+strings.Join(kinds, ", "), "no beat was refused")
	},
}

// outlived judges what followed a refusal. unfilled says that the queue was meant to be full at the time, and was not shown to be.
func outlived(e *evidence, o probe.Refusal, unfilled bool) finding {
	switch {
	case o.Cut:
		return broken("the relay closed the connection over " + o.Kind)
	case o.Unanswered || o.Envelope == nil:
		return unproven(noAnswer)
	case !o.Envelope.Acked():
		return broken("after "+o.Kind+", the connection's next envelope was not acknowledged", o.Envelope.Story()...)
	case len(o.Refusals) == 0:
		e.note("the relay did not refuse " + o.Kind)
		e.Tally.Odd("Times that the relay did not refuse " + o.Kind)
	case unfilled:
		return unproven(notFilled)
	default:
		e.seen(o.Kind, 1)
	}
	return finding{}
}
