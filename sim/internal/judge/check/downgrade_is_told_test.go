package check

import (
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/probe"
)

func TestDowngradeIsTold(t *testing.T) {
	toldAfter := func(stall, silence time.Duration) func(*history) {
		return func(h *history) {
			episode := h.stalls()
			missed := h.writes(dan, 1, bob, cat)
			h.wait(stall)
			h.heals(ann)
			h.wait(silence - 2*ms)
			h.told(ann)
			h.fetches(ann, missed)
			emit(h, probe.Cell{Episode: episode, Among: scenarios.AmongEnvelopes, Unfilled: episode.Notices == 0 && !episode.Cut})
		}
	}
	judgeProbe(t, results.DowngradeIsTold, []story{
		{"told 25 s after draining", pass, "in time: 1", toldAfter(0, 25*time.Second)},
		{"told a moment later", fail, "† the reader had drained for 25 s", toldAfter(0, 25*time.Second+ms)},
		{"our own stall does not count", pass, "", toldAfter(3*time.Minute, time.Second)},
		{"told after a later envelope", fail, "only after a later envelope", func(h *history) {
			missed := h.writes(ann, 1, cat)
			h.writes(ann, 2, bob, cat)
			h.told(bob)
			h.fetches(bob, missed)
		}},
		{"told after a later beat", pass, "in time: 1", func(h *history) {
			missed := h.writes(ann, 1, cat)
			h.beats(ann, bob, cat)
			h.told(bob)
			h.fetches(bob, missed)
		}},
		{"never told, in a busy group", fail, "never told", func(h *history) {
			h.writes(ann, 1, cat)
			h.writes(ann, 2, bob, cat)
		}},
		{"never told, in a silent group, though another reader was", fail, "never told", func(h *history) {
			missed := h.writes(ann, 1)
			h.told(cat)
			h.fetches(cat, missed)
			h.wait(26 * time.Second)
		}},
		{"the probe missed nothing", untested, "never filled", func(h *history) {
			episode := h.stalls()
			h.writes(dan, 1, readers...)
			emit(h, probe.Cell{Episode: episode, Among: scenarios.AmongEnvelopes, Unfilled: episode.Notices == 0 && !episode.Cut})
		}},
		{"the probe was cut off instead", untested, "disconnected the probe", func(h *history) {
			episode := h.stalls()
			h.writes(dan, 1, bob, cat)
			h.cuts(ann)
			emit(h, probe.Cell{Episode: episode, Among: scenarios.AmongEnvelopes, Unfilled: episode.Notices == 0 && !episode.Cut})
		}},
	})
}
