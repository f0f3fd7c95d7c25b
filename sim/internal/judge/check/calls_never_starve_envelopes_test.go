package check

import (
	"slices"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/probe"
)

func TestCallsNeverStarveEnvelopes(t *testing.T) {
	chat := func(during time.Duration, missing int, meanwhile func(*history)) func(*history) {
		return func(h *history) {
			o := probe.Call{Episode: h.tries(), Before: slices.Repeat([]time.Duration{10 * ms}, 60), Missing: missing}
			o.During = slices.Repeat([]time.Duration{during}, 60-missing)
			meanwhile(h)
			emit(h, o)
		}
	}
	stalled := func(episode scenarios.Action, meanwhile func(*history)) func(*history) {
		return func(h *history) {
			o := probe.Cell{Episode: h.stalls(), Among: scenarios.AmongMedia, Meanwhile: episode}
			o.Envelope = h.writes(dan, 1, readers...).Envelope
			o.FreshEnvelope = o.Envelope
			meanwhile(h)
			emit(h, o)
		}
	}
	nothing, cut, told := func(*history) {}, func(h *history) { h.cuts(ann) }, func(h *history) { h.told(ann) }
	judgeProbe(t, results.CallsNeverStarve, []story{
		{"chat is within the bound", pass, "kept up", chat(70*ms, 0, nothing)},
		{"chat is past it", fail, "against 10", chat(71*ms, 0, nothing)},
		{"chat stops", fail, "40 envelopes did not reach", chat(ms, 40, nothing)},
		{"we were paused", untested, "paused", chat(time.Second, 0, (*history).pauses)},
		{"a participant is downgraded", fail, "was downgraded", chat(ms, 0, told)},
		{"media is shed and nothing else", pass, "lost nothing else: 1", stalled("", nothing)},
		{"media closes the connection", fail, "was disconnected", stalled("", cut)},
		{"an answer that does not fit may close it", pass, "", stalled(scenarios.Reconcile, cut)},
		{"media displaces an envelope", fail, "† media took the place", stalled(scenarios.ReceiveEnvelope, told)},
	})
}
