package check

import (
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/wire"
)

func TestUnavailableIsNotOffline(t *testing.T) {
	off := func(then func(h *history)) func(*history) {
		return func(h *history) {
			h.PresenceOff = true
			h.beats(h.bob)
			h.bob.Refused(wire.Unsupported, true)
			then(h)
		}
	}
	flowing := func(shown presence.Status) func(*history) {
		return func(h *history) {
			h.writes(h.ann, 1, h.bob, h.cat)
			h.bob.Shows(shown)
		}
	}
	judge(t, results.UnavailableIsApart, []story{
		{"off, and said so", pass, "1 rosters", off(flowing(presence.Unavailable))},
		{"shown as offline", fail, "does not say unavailable", off(flowing(presence.Offline))},
		{"no envelope flowed", untested, "", off(func(h *history) { h.bob.Shows(presence.Unavailable) })},
		{"a beat is swallowed", fail, "only 1 of this connection's 2", off(func(h *history) { h.beats(h.bob) })},
		{"a beat is forwarded", fail, "although presence is off", off(func(h *history) { h.beats(h.ann, h.cat) })},
		{"version 1", pass, "", func(h *history) {
			h.rejoins(h.bob, 1)
			flowing(presence.Unavailable)(h)
		}},
		{"a beat reaches version 1", fail, "version 1", func(h *history) {
			h.rejoins(h.bob, 1)
			h.beats(h.ann, h.bob, h.cat)
		}},
		{"presence is on", untested, "", flowing(presence.Offline)},
	})
}

func TestARefusalStillOnItsWayIsNotHeldAgainstTheRelay(t *testing.T) {
	judge(t, results.UnavailableIsApart, []story{{"interrupted", untested, "", func(h *history) {
		h.PresenceOff = true
		h.joins(h.bob, wire.MaxVersion)
		h.beats(h.bob)
		h.interrupted()
	}}})
}
