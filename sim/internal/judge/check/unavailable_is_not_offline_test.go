package check

import (
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

func TestUnavailableIsNotOffline(t *testing.T) {
	off := func(then func(h *history)) func(*history) {
		return func(h *history) {
			h.StartedWithoutPresence, h.Excuses.PresenceOff = true, true
			h.beats(bob)
			h.refusesBeat(bob, wire.Unsupported)
			then(h)
		}
	}
	// Each device's own roster is read at the end. It says unavailable until a beat arrives.
	flowing := func(h *history) { h.writes(ann, 1, bob, cat) }
	shownOffline := func(h *history) {
		flowing(h)
		emit(h, beats.RosterRead{Device: bob, Shows: presence.Offline})
	}
	judge(t, results.UnavailableIsApart, []story{
		{"off, and said so", pass, "1 rosters", off(flowing)},
		{"shown as offline", fail, "does not say unavailable", off(shownOffline)},
		{"no envelope flowed", untested, "", off(func(*history) {})},
		{"a beat is swallowed", fail, "only 1 of this connection's 2", off(func(h *history) { h.beats(bob) })},
		{"a beat is forwarded", fail, "although presence is off", off(func(h *history) { h.beats(ann, cat) })},
		{"version 1", pass, "", func(h *history) {
			h.rejoins(bob, 1)
			flowing(h)
		}},
		{"a beat reaches version 1", fail, "version 1", func(h *history) {
			h.rejoins(bob, 1)
			h.beats(ann, bob, cat)
		}},
		{"presence is on", untested, "", shownOffline},
		{"it was off, and came back", untested, "", func(h *history) {
			h.refusedAsOff(bob)
			h.beats(ann, bob, cat)
			h.beats(bob, ann, cat)
			shownOffline(h)
		}},
		{"a beat is refused as off and forwarded too", fail, "told that presence is off", func(h *history) {
			h.beats(ann, bob, cat)
			h.refusesBeat(ann, wire.Unsupported)
		}},
	})
}

func TestARefusalStillOnItsWayIsNotHeldAgainstTheRelay(t *testing.T) {
	judge(t, results.UnavailableIsApart, []story{{"interrupted", untested, "", func(h *history) {
		h.StartedWithoutPresence, h.Excuses.PresenceOff = true, true
		h.rejoins(bob, wire.MaxVersion)
		h.beats(bob)
		h.interrupted()
	}}})
}
