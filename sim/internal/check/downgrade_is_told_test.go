package check

import (
	"testing"
	"time"

	"wealdsim/results"
)

func TestDowngradeIsTold(t *testing.T) {
	toldAfter := func(stall, silence time.Duration) func(*history) {
		return func(h *history) {
			w := h.stalls()
			missed := h.writes(h.dan, 1, h.bob, h.cat)
			h.wait(stall)
			h.ann.Heal()
			h.wait(silence - ms)
			h.told(h.ann)
			h.fetches(h.ann, missed)
			w.JudgeEnvelopeStall()
		}
	}
	judge(t, results.DowngradeIsTold, []story{
		{"told 25 s after draining", pass, "in time: 1", toldAfter(0, 25*time.Second)},
		{"told a moment later", fail, "† the reader had drained for 25 s", toldAfter(0, 25*time.Second+ms)},
		{"our own stall does not count", pass, "", toldAfter(3*time.Minute, time.Second)},
		{"told after a later frame", fail, "only after a later frame", func(h *history) {
			missed := h.writes(h.ann, 1, h.cat)
			h.beats(h.ann, h.bob, h.cat)
			h.told(h.bob)
			h.fetches(h.bob, missed)
		}},
		{"never told, in a busy group", fail, "never told", func(h *history) {
			h.writes(h.ann, 1, h.cat)
			h.writes(h.ann, 2, h.bob, h.cat)
		}},
		{"never told, in a silent group, though another reader was", fail, "never told", func(h *history) {
			missed := h.writes(h.ann, 1)
			h.told(h.cat)
			h.fetches(h.cat, missed)
			h.wait(26 * time.Second)
		}},
		{"the probe missed nothing", untested, "never filled", func(h *history) {
			w := h.stalls()
			h.writes(h.dan, 1, h.readers()...)
			w.JudgeEnvelopeStall()
		}},
		{"the probe was cut off instead", untested, "disconnected the probe", func(h *history) {
			w := h.stalls()
			h.writes(h.dan, 1, h.bob, h.cat)
			h.ann.Disconnected(true)
			w.JudgeEnvelopeStall()
		}},
	})
}
