package check

import (
	"testing"

	"wealdsim/results"
)

func TestBeatsNeverDisplaceEnvelopes(t *testing.T) {
	between := func(try func(h *history) letter) func(*history) {
		return func(h *history) {
			w := h.stalls()
			h.shed()
			l := try(h)
			h.shed()
			w.JudgeDisplacement(l.Envelope, true)
		}
	}
	judge(t, results.NoDisplacement, []story{
		{"receives one", pass, "", between(func(h *history) letter { return h.writes(h.dan, 1, h.readers()...) })},
		{"sends one", pass, "", between(func(h *history) letter { return h.writes(h.ann, 1, h.bob, h.cat) })},
		{"downgraded by one", fail, "took the place", between(func(h *history) letter {
			l := h.writes(h.dan, 1, h.bob, h.cat)
			h.told(h.ann)
			h.fetches(h.ann, l)
			return l
		})},
		{"cut off for sending one", fail, "got no ack", between(func(h *history) letter {
			l := h.sends(h.ann, 0, 1)
			h.ann.Disconnected(true)
			return l
		})},
		{"it never comes", fail, "did not get past", between(func(h *history) letter { return h.writes(h.dan, 1, h.bob, h.cat) })},
		{"the queue was full only afterwards", untested, "never filled", func(h *history) {
			w, l := h.stalls(), h.writes(h.dan, 1, h.readers()...)
			h.shed()
			w.JudgeDisplacement(l.Envelope, true)
		}},
		{"the queue was full only before", untested, "never filled", func(h *history) {
			w := h.stalls()
			h.shed()
			w.JudgeDisplacement(h.writes(h.dan, 1, h.readers()...).Envelope, true)
		}},
		{"the probe had not drained", untested, "did not answer", func(h *history) {
			h.stalls().JudgeDisplacement(h.writes(h.dan, 1, h.bob, h.cat).Envelope, false)
		}},
	})
}
