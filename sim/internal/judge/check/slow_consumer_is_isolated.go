package check

import (
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/envelopes"
)

var slowConsumerIsIsolated = rule{
	name: results.SlowIsIsolated,
	says: "A healthy reader in a stalled reader's group misses no envelope, " +
		"and its delivery p99 stays within twice the calm figure plus 50 ms, and under 1 s.",
	needs:         func(p *plan.Plan) string { return unless(p.HasLoneEnvelopeStall(), "a stall-probe among envelopes") },
	loadSensitive: inAnyScenario,
	watch:         watchBystander,
	percentiles:   []results.Measure{results.Delivery.In(results.Calm), results.Delivery.In(results.BesideProbe)},
	weigh: func(e results.Evidence, m results.Measurements) (results.Verdict, string) {
		verdict, figures := withinBound(m, results.Delivery, results.BesideProbe)
		beside, elsewhere := m.Histograms[results.Delivery.In(results.BesideProbe)], m.Histograms[results.Delivery.In(results.Busy)]
		if verdict == results.Fail && beside.Percentile(99) <= latencyBound(elsewhere.Percentile(99)) {
			verdict, figures = results.Inconclusive, figures+", but other groups were about as slow, so the load may be the cause"
		}
		// A relay that holds up the whole group for one reader never lets that reader's queue overflow.
		if e.Seen[seenProbes] == 0 && verdict != results.Fail {
			return results.NotExercised, "no probe was saturated with envelopes"
		}
		return verdict, "beside the probe, " + figures
	},
}

func watchBystander(e *evidence) {
	if e.Layout.Probe == nil {
		return
	}
	missed := func(reader int, since time.Duration, story ...step) {
		if e.Role(reader) != traffic.Bystander {
			return
		}
		if e.Excuses.Hindered(reader, since, e.Now()) == excuse.None {
			e.violated(reader, 0, "a healthy reader in a stalled probe's group missed an envelope", story...)
		} else {
			e.unproven("the reader beside the probe was itself hindered, by a fault or by the generator's delay")
		}
	}
	observe.On(e.Stream, func(o observe.Notice) {
		if lacking, oldest := envelopes.Of(e.Workspace).Lacking(o.Device, o.Group, e.Now()); lacking > 0 {
			missed(o.Device, oldest, e.now(o.Device, "downgrade notice"))
		}
	})
	e.onMissed(func(o ledger.Missed) {
		if o.Cause == ledger.Lost || o.Cause == ledger.Overtaken {
			missed(o.Reader, o.SentAt, e.storyOf(o)...)
		}
	}, results.OwedEnvelopes)
	observe.On(e.Stream, func(o probe.Cell) {
		if o.Among == scenarios.AmongEnvelopes && e.Role(plan.Bystander) == traffic.Bystander &&
			!o.RelayFault && o.Spoiled == "" && (o.Notices > 0 || o.Cut) {
			e.seen(seenProbes, 1)
		}
	})
}
