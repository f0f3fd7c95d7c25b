package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
)

const seenCalls = "calls"

var callsNeverStarveEnvelopes = rule{
	name: results.CallsNeverStarve,
	says: "Media that does not fit is shed, with no downgrade and no close. Beside a full call, envelopes take no more than " +
		"twice as long plus 50 ms. † A queue that is full of media still takes one small envelope, and an ack.",
	strict: true,
	needs: func(p *plan.Plan) string {
		return unless(p.Has(scenarios.ProbeCalls) || hasCell(p, results.CallsNeverStarve), "a probe-calls event, or a stall-probe among media")
	},
	// Only a probe of calls times envelopes beside media. A stall among media judges what was lost.
	loadSensitive: func(s scenarios.Scenario) bool { return plan.Has(s, scenarios.ProbeCalls) },
	watch: func(e *evidence) {
		e.judgeCells(amongMedia)
		if e.Layout.Probe != nil {
			observe.On(e.Stream, func(o probe.Call) { judgeChat(e, o) })
		}
	},
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		var held []string
		if n := e.Seen[seenProbes]; n > 0 {
			held = append(held, fmt.Sprintf("probes that stalled among media and lost nothing else: %d", n))
		}
		if e.Seen[seenCalls] > 0 {
			held = append(held, "envelopes kept up beside a full call")
		}
		return exercised(int64(len(held)), strings.Join(held, "; "), "no probe was in a call")
	},
}

func amongMedia(o probe.Cell) finding {
	if o.Meanwhile == scenarios.ReceiveEnvelope || o.Meanwhile == scenarios.SendEnvelope {
		return notDisplaced(o, "† ")
	}
	return onlyShed(o, "a probe that stalled among media")
}

// judgeChat compares medians, which a few seconds of chat are enough for, and which a moment's noise does not move.
func judgeChat(e *evidence, o probe.Call) {
	switch {
	case e.void(o.Episode):
		return
	case o.Cut:
		e.fail(o.Episode, "a participant of a call was disconnected")
		return
	case o.Notices > 0:
		e.fail(o.Episode, "a participant of a call was downgraded, although it kept reading")
		return
	case len(o.Before) == 0 || o.Unanswered:
		e.unproven(noAnswer)
		return
	}
	if o.Crowded {
		e.Tally.Odd("Calls into which the relay let a sixth device")
	}
	// An envelope that never came is slower than any other.
	before, during := median(o.Before), median(append(slices.Repeat([]time.Duration{time.Hour}, o.Missing), o.During...))
	switch {
	case during <= latencyBound(before):
		e.seen(seenCalls, 1)
	case e.excused(o.Episode):
	case e.Tally.Phase(o.Began) != tally.Calm:
		e.unproven("envelopes were slow while the scenario added load; move the event to a calm moment")
	case during == time.Hour:
		e.fail(o.Episode, fmt.Sprintf("%d envelopes did not reach a reader while it was in a call", o.Missing))
	default:
		e.slow(plan.Subject, 0, e.Now()-2*time.Second, true, "", func() (string, []step) {
			return fmt.Sprintf("beside a call, envelopes took %s at the median, against %s before it", words.Duration(during), words.Duration(before)), o.Story
		})
	}
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
