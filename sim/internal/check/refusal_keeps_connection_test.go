package check

import (
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/wire"
)

func TestRefusalKeepsConnection(t *testing.T) {
	const kind = "an oversize beat"
	refused := func(saturated bool, then func(h *history) *Envelope) func(*history) {
		return func(h *history) {
			w, at := h.watches(), h.clock.Now
			h.ann.Refused(wire.TooLarge, true)
			w.JudgeRefusal(Refusal{Kind: kind, SentAt: at, Saturated: saturated, Envelope: then(h), Flushed: true})
		}
	}
	acked := func(h *history) *Envelope { return h.writes(h.ann, 1, h.bob, h.cat).Envelope }
	judge(t, results.RefusalKeepsOpen, []story{
		{"the connection goes on", pass, "outlived: " + kind, refused(false, acked)},
		{"the relay closes it", fail, "closed the connection", refused(false, func(h *history) *Envelope {
			h.ann.Disconnected(true)
			h.joins(h.ann, wire.MaxVersion)
			return acked(h)
		})},
		{"we close it", untested, "had to reconnect", refused(false, func(h *history) *Envelope {
			h.rejoins(h.ann, wire.MaxVersion)
			return acked(h)
		})},
		{"no ack follows", fail, "not acknowledged", refused(false, func(h *history) *Envelope { return h.sends(h.ann, 0, 1).Envelope })},
		{"the queue was meant to be full", untested, "never filled", refused(true, acked)},
		{"the queue was full", pass, "", func(h *history) {
			h.shed()
			refused(true, func(h *history) *Envelope {
				h.shed()
				return acked(h)
			})(h)
		}},
		{"nothing was refused", untested, "did not refuse", func(h *history) {
			h.watches().JudgeRefusal(Refusal{Kind: kind, Envelope: acked(h), Flushed: true})
		}},
	})
}
