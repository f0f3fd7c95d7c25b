package check

import (
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/load/traffic/calls"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// phones puts those devices in a call, and returns the leg of each by its device.
func (h *history) phones(people ...int) map[int]*calls.Leg {
	call, legs := &calls.Call{ID: wire.CallID{1}}, map[int]*calls.Leg{}
	for _, d := range people {
		legs[d] = calls.NewLeg(call, d)
		emit(h, calls.Asked{Leg: legs[d]})
		legs[d].JoinedAt = h.Now()
	}
	return legs
}

// says is n frames of media that reach those listeners.
func (h *history) says(from *calls.Leg, n int, to ...int) {
	for range n {
		h.wait(20 * ms)
		label := h.label(from.Device, presence.Sound)
		f := &calls.Frame{Entry: ledger.Entry{Due: h.Now()}, From: from, Uninvited: from.Leaving}
		f.Media = wire.Media{Call: from.ID, Counter: label.Number, CT: h.Keys.Seal(0, label, nil, 60)}
		media := f.Media
		emit(h, calls.Spoke{Frame: f})
		for _, d := range to {
			emit(h, calls.Heard{Listener: d, Frame: media})
		}
	}
}

func TestMediaStaysInTheCall(t *testing.T) {
	between := func(tell func(h *history, legs map[int]*calls.Leg)) func(*history) {
		return func(h *history) { tell(h, h.phones(ann, bob)) }
	}
	leaves := func(h *history, l *calls.Leg) { l.Leaving, l.LeftAt = true, h.Now() }
	judge(t, results.MediaStaysInCall, []story{
		{"the other hears all", pass, "10 of 10", between(func(h *history, l map[int]*calls.Leg) { h.says(l[ann], 10, bob) })},
		{"one in a hundred is shed", pass, "99 of 100", between(func(h *history, l map[int]*calls.Leg) {
			h.says(l[ann], 99, bob)
			h.says(l[ann], 1)
		})},
		{"two are", fail, "only 98 of 100", between(func(h *history, l map[int]*calls.Leg) {
			h.says(l[ann], 98, bob)
			h.says(l[ann], 2)
		})},
		{"a second of silence in a long call", fail, "a whole second", between(func(h *history, l map[int]*calls.Leg) {
			h.says(l[ann], 6000, bob)
			h.says(l[ann], 50)
		})},
		{"the listener is under our fault", untested, "", between(func(h *history, l map[int]*calls.Leg) {
			h.impairs(bob)
			h.says(l[ann], 50)
			h.leaves(bob)
		})},
		{"a subscriber overhears", fail, "not in the call", between(func(h *history, l map[int]*calls.Leg) { h.says(l[ann], 1, bob, cat) })},
		{"it comes back", fail, "its speaker", between(func(h *history, l map[int]*calls.Leg) { h.says(l[ann], 1, ann, bob) })},
		{"one who has left hears", fail, "reached a device", between(func(h *history, l map[int]*calls.Leg) {
			leaves(h, l[bob])
			h.says(l[ann], 1, bob)
		})},
		{"one who has left is heard", fail, "was forwarded", between(func(h *history, l map[int]*calls.Leg) {
			leaves(h, l[ann])
			h.says(l[ann], 1, bob)
		})},
	})
}
