package check

import (
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/probe"
)

func TestBeatsNeverDisplaceEnvelopes(t *testing.T) {
	between := func(try func(h *history) letter) func(*history) {
		return func(h *history) {
			episode := h.stalls()
			h.shed()
			l := try(h)
			h.shed()
			emit(h, probe.Cell{Among: scenarios.AmongBeats, Meanwhile: scenarios.ReceiveEnvelope, Episode: episode, Envelope: l.Envelope})
		}
	}
	judgeProbe(t, results.NoDisplacement, []story{
		{"receives one", pass, "", between(func(h *history) letter { return h.writes(dan, 1, readers...) })},
		{"sends one", pass, "", between(func(h *history) letter { return h.writes(ann, 1, bob, cat) })},
		{"downgraded by one", fail, "took the place", between(func(h *history) letter {
			l := h.writes(dan, 1, bob, cat)
			h.told(ann)
			h.fetches(ann, l)
			return l
		})},
		{"cut off for sending one", fail, "got no ack", between(func(h *history) letter {
			l := h.sends(ann, 0, 1)
			h.cuts(ann)
			return l
		})},
		{"it never comes", fail, "did not get past", between(func(h *history) letter { return h.writes(dan, 1, bob, cat) })},
		{"the queue was not full on both sides of it", untested, "never filled", func(h *history) {
			emit(h, probe.Cell{Among: scenarios.AmongBeats, Meanwhile: scenarios.ReceiveEnvelope, Episode: h.stalls(), Envelope: h.writes(dan, 1, readers...).Envelope, Unfilled: true})
		}},
		{"the probe had not drained", untested, "did not answer", func(h *history) {
			episode := h.stalls()
			episode.Unanswered = true
			emit(h, probe.Cell{Among: scenarios.AmongBeats, Meanwhile: scenarios.ReceiveEnvelope, Episode: episode, Envelope: h.writes(dan, 1, bob, cat).Envelope})
		}},
	})
}
