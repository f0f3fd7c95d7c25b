package check

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/protocol/wire"
)

// The evidence counts a beat of the population once for each reader that it was owed to.
const (
	seenReached  = "reached"
	seenReleased = "released"
	seenCrowded  = "crowded" // released for a full queue, although no fault was on the reader
	seenOff      = "off"     // refused as if presence were off, which nobody had declared
	seenCutOff   = "cut-off" // devices that the relay left without presence throughout
)

const declared = "if it is meant to be off, say so with `relay: {presence: off}`"

var beatsReachHealthyReaders = rule{
	name:          results.BeatsReachReaders,
	says:          "Every beat reaches every member who is listening, unless that reader's queue could have been full.",
	needs:         needsPresence,
	required:      hasPresence,
	loadSensitive: inAnyScenario,
	watch:         watchReach,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		reached, released, off := e.Seen[seenReached], e.Seen[seenReleased], e.Seen[seenOff]
		figures := fmt.Sprintf("%s of %s beats arrived", words.Count(reached), words.Count(reached+released+off))
		switch {
		case off+e.Seen[seenCutOff] > 0 && reached == 0:
			return results.NotExercised, "the relay has no presence; " + declared
		case e.Seen[seenCutOff] > 0 || float64(off) > policy.OffShare*float64(reached+off):
			// It may have been switched off for a while, which breaks no promise. But then those beats were never put to the test.
			return results.Inconclusive, "the relay had presence off for some devices, or for part of the run; " + declared
		case e.Seen[seenCrowded] > reached:
			return results.Inconclusive, "only " + figures + ", and the rest met full queues, which is too many to judge by"
		case released > 0:
			figures += ", and the rest were released"
		}
		return exercised(reached, figures, "no beat was owed to a reader")
	},
}

func hasPresence(p *plan.Plan) bool {
	return bool(p.Scenario.Relay.Presence) && p.Scenario.Population.Version1 < 1
}

func needsPresence(p *plan.Plan) string {
	return unless(bool(p.Scenario.Relay.Presence), "presence on")
}

func watchReach(e *evidence) {
	reached, released, crowded := e.counter(seenReached), e.counter(seenReleased), e.counter(seenCrowded)
	var heard, off members.Set // the senders that had a beat delivered, and those that were told that presence is off
	e.answersFor(func(o ledger.Missed) {
		if o.Refusal.Is(wire.Unsupported) {
			e.seen(seenOff, 1)
			off.Add(o.Sender)
			return
		}
		if e.broke(o, neverCame(o)); !o.Delivered() && o.Refusal.Class == wire.ClassRetry {
			e.seen(seenBusy, 1)
		}
	}, results.OwedBeats, results.OwedCursors)
	observe.On(e.Stream, func(o observe.Connected) {
		if o.Offered >= wire.PresenceVersion && o.Version < wire.PresenceVersion && !e.Excuses.PresenceOff {
			e.seen(seenCutOff, 1)
		}
	})
	if e.Layout.Probe != nil {
		return // a probe's many beats must not make up for the population's
	}
	observe.On(e.Stream, func(o beats.Arrived) {
		if o.Awaited {
			*reached++
		}
	})
	observe.On(e.Stream, func(o beats.Passed) { heard.Add(o.Sender) })
	observe.On(e.Stream, func(o ledger.Missed) {
		if _, isBeat := o.Frame.(*beats.Beat); !isBeat || o.Excuse == excuse.None || o.Excuse == results.OverBudget || o.Excuse == results.PresenceOff {
			return
		}
		*released++
		if o.Excuse == results.FullQueue && e.Excuses.Hindered(o.Reader, o.SentAt, o.SentAt) == excuse.None {
			*crowded++
		}
	})
	observe.On(e.Stream, func(observe.Ended) {
		for sender := range off.All {
			if !heard.Has(sender) {
				e.seen(seenCutOff, 1)
			}
		}
	})
}
