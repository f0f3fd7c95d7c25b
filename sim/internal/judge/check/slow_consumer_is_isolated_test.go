package check

import (
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/load/probe"
)

func TestSlowConsumerIsIsolated(t *testing.T) {
	// beside floods a probe's group after a calm stretch, with that latency for the bystander.
	beside := func(latency time.Duration, saturated bool, then func(h *history)) func(*history) {
		return func(h *history) {
			h.flows(100, 10*ms)
			h.enters(results.Busy)
			episode := h.stalls()
			var missed []letter
			for seq := range uint64(100) {
				l := h.sends(dan, 0, 101+seq)
				h.pushes(h.acks(l), cat)
				h.wait(latency - 3*ms)
				h.pushes(l, bob)
				missed = append(missed, l)
			}
			if saturated {
				h.told(ann)
			}
			h.fetches(ann, missed...)
			emit(h, probe.Cell{Episode: episode, Among: scenarios.AmongEnvelopes, Unfilled: episode.Notices == 0 && !episode.Cut})
			then(h)
		}
	}
	nothing := func(*history) {}
	downgraded := func(h *history) {
		missed := h.writes(dan, 201, ann, cat)
		h.told(bob)
		h.fetches(bob, missed)
	}
	judgeProbe(t, results.SlowIsIsolated, []story{
		{"the bystander keeps up", pass, "", beside(69*ms, true, nothing)},
		{"it is held up", fail, "over the bound", beside(71*ms, true, nothing)},
		{"we stay behind", unsure, "own lag", beside(5*time.Second, true, func(h *history) { h.lag = 300 * ms })},
		{"other groups are as slow", unsure, "about as slow", beside(100*ms, true, func(h *history) {
			h.Tally.Latency(results.Delivery).Record(tally.Busy, 100*ms)
		})},
		{"it is held up so that the probe never overflows", fail, "over the bound", beside(time.Second, false, nothing)},
		{"the probe was never saturated", untested, "saturated", beside(10*ms, false, nothing)},
		{"it is downgraded too", fail, "missed an envelope", beside(10*ms, true, downgraded)},
		{"it never gets the last envelope", fail, "missed an envelope", beside(10*ms, true, func(h *history) {
			h.writes(dan, 201, ann, cat)
		})},
		{"it is downgraded while we were behind", untested, "was itself hindered", beside(10*ms, true, func(h *history) {
			h.pauses()
			downgraded(h)
		})},
	})
}
