package check

import (
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

func TestRefusalKeepsConnection(t *testing.T) {
	const kind = "an oversize beat"
	refused := func(unfilled bool, then func(h *history) *envelopes.Envelope) func(*history) {
		return func(h *history) {
			episode := h.tries()
			h.refusesBeat(ann, wire.TooLarge)
			if unfilled {
				emit(h, probe.Cell{Episode: episode, Meanwhile: scenarios.SendOversizeBeat, Unfilled: true, Envelope: then(h)})
			} else {
				emit(h, probe.Refusal{Episode: episode, Kind: kind, Envelope: then(h)})
			}
		}
	}
	acked := func(h *history) *envelopes.Envelope { return h.writes(ann, 1, bob, cat).Envelope }
	judgeProbe(t, results.RefusalKeepsOpen, []story{
		{"the connection goes on", pass, "outlived: " + kind, refused(false, acked)},
		{"the relay closes it", fail, "closed the connection", refused(false, func(h *history) *envelopes.Envelope {
			h.cuts(ann)
			h.joins(ann, wire.MaxVersion)
			return acked(h)
		})},
		{"we close it", untested, "had to reconnect", refused(false, func(h *history) *envelopes.Envelope {
			h.rejoins(ann, wire.MaxVersion)
			return acked(h)
		})},
		{"no ack follows", fail, "not acknowledged", refused(false, func(h *history) *envelopes.Envelope {
			return h.sends(ann, 0, 1).Envelope
		})},
		{"the queue was meant to be full", untested, "never filled", refused(true, acked)},
		{"the queue was full", pass, "with a full queue", func(h *history) {
			episode := h.stalls()
			h.refusesBeat(ann, wire.TooLarge)
			emit(h, probe.Cell{Episode: episode, Meanwhile: scenarios.SendOversizeBeat, Envelope: acked(h)})
		}},
		{"nothing was refused", untested, "did not refuse", func(h *history) {
			emit(h, probe.Refusal{Episode: h.tries(), Kind: kind, Envelope: acked(h)})
		}},
	})
}
