package check

import (
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/protocol/wire"
)

func TestAResendKeepsItsSeq(t *testing.T) {
	// resends has ann repeat an envelope with seq 5.
	resends := func(acks, served []uint64, meanwhile func(*history, *probe.Episode)) func(*history) {
		return func(h *history) {
			l := h.writes(ann, 5, bob, cat)
			h.audits(h.stored)
			episode := h.tries()
			if meanwhile != nil {
				meanwhile(h, episode)
			}
			observe.Emit(h.Stream, probe.Resent{Episode: episode, Envelope: l.Envelope, Acks: acks, Served: served})
		}
	}
	first, putOff := []uint64{5}, func(h *history, _ *probe.Episode) { h.refuses(ann, wire.Backpressure) }
	judgeProbe(t, results.NoSilentLoss, []story{
		{"as it should be", pass, "kept its seq", resends(first, first, nil)},
		{"put off, and then taken", pass, "kept its seq", resends(first, first, putOff)},
		{"put off for ever", fail, "retry/backpressure", resends(nil, nil, putOff)},
		{"no answer", fail, "had no answer", resends(nil, nil, nil)},
		{"no answer to anything", unsure, "did not answer", resends(nil, nil, func(_ *history, episode *probe.Episode) { episode.Unanswered = true })},
		{"no answer while the generator slept", unsure, "generator", resends(nil, nil, func(h *history, _ *probe.Episode) { h.pauses() })},
		{"a hang-up", fail, "closed the connection", resends(nil, nil, func(h *history, _ *probe.Episode) { h.cuts(ann) })},
		{"a new seq", fail, "seq 6 in place of 5", resends([]uint64{6}, first, nil)},
		{"a second row", fail, "stored as seq 6 too", resends(first, []uint64{5, 6}, nil)},
		{"not fetched", unsure, "could not be fetched", resends(first, nil, nil)},
	})
}
