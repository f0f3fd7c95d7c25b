package check

import (
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/load/probe"
)

func TestSlotsComeBack(t *testing.T) {
	probed := func(all ...probe.Slots) func(*history) {
		return func(h *history) {
			for _, o := range all {
				o.Episode = h.tries()
				emit(h, o)
			}
		}
	}
	sound := probe.Slots{Of: "connection", Held: 50, Tried: 19}
	judgeProbe(t, results.SlotsComeBack, []story{
		{"all come back", pass, "19 ways", probed(sound, probe.Slots{Of: "call", Held: 8, Tried: 6})},
		{"the table of calls is too large to fill", pass, "was not tried", probed(sound, probe.Slots{Of: "call"})},
		{"a call's does not", fail, "slot of a call when it ends", probed(sound, probe.Slots{Of: "call", Held: 8, Leaks: []string{"it ends"}})},
		{"there is no cap", untested, "no cap", probed(probe.Slots{Of: "connection"})},
		{"there was no room to try", untested, "all but full", probed(probe.Slots{Of: "connection", Held: 2})},
	})
}
