package check

import (
	"bytes"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

func TestPresenceIsAuthentic(t *testing.T) {
	const strange = "no member of the group sent"
	changed := func(change func(h *history, f *wire.Live)) func(*history) {
		return func(h *history) {
			p := h.beats(ann, cat)
			p.frame.CT = bytes.Clone(p.frame.CT)
			change(h, &p.frame)
			h.forwards(p, bob)
		}
	}
	// heldUp is a beat that the record has given up on. One reader was connected at that moment, and one was not.
	heldUp := func(h *history) sentBeat {
		p := h.beats(ann)
		h.rejoins(bob, wire.MaxVersion)
		h.leaves(cat)
		h.wait(15 * time.Second)
		h.ticks()
		h.rejoins(bob, wire.MaxVersion)
		h.joins(cat, wire.MaxVersion)
		return p
	}
	judge(t, results.PresenceIsAuthentic, []story{
		{"as sent", pass, "2 beats", func(h *history) { h.beats(ann, bob, cat) }},
		{"out of order", pass, "", func(h *history) {
			first := h.beats(ann, cat)
			h.beats(ann, bob, cat)
			h.forwards(first, bob)
		}},
		{"echo", fail, "its own beat", func(h *history) { h.beats(ann, ann, bob, cat) }},
		{"from its own earlier connection", pass, "", func(h *history) {
			p := h.beats(ann, bob, cat)
			h.rejoins(ann, wire.MaxVersion)
			h.forwards(p, ann)
		}},
		{"twice", fail, "more often", func(h *history) { h.beats(ann, bob, bob, cat) }},
		{"again, long after", fail, "more often", func(h *history) {
			p := h.beats(ann, bob, cat)
			for range 40 {
				h.wait(20 * time.Second)
				h.beats(ann, bob, cat)
			}
			h.ticks()
			h.forwards(p, bob)
		}},
		{"held up until its readers have left and come back", pass, "2 beats", func(h *history) {
			h.forwards(heldUp(h), bob, cat)
		}},
		{"held up, and then twice", fail, "more often", func(h *history) { h.forwards(heldUp(h), bob, cat, bob) }},
		{"again, in place of one that was held up", fail, "more often", func(h *history) {
			p := h.beats(ann, bob, cat)
			heldUp(h)
			h.forwards(p, bob)
		}},
		{"altered", fail, strange, changed(func(_ *history, f *wire.Live) { f.CT[40] ^= 1 })},
		{"cut short", fail, strange, changed(func(_ *history, f *wire.Live) { f.CT = f.CT[:5] })},
		{"from a member that does not exist", fail, strange, changed(func(_ *history, f *wire.Live) { f.CT[2] = 0xff })},
		{"in another epoch", fail, strange, changed(func(_ *history, f *wire.Live) { f.Epoch++ })},
		{"in another group", fail, strange, changed(func(h *history, f *wire.Live) { f.Group = h.Keys.Groups[1] })},
		{"from another workspace", fail, strange, changed(func(h *history, f *wire.Live) {
			other := presence.Secret{1}.Keyring(presence.Checksum{}, 1, 4, 1)
			f.CT = other.Seal(0, presence.Label{Number: 1}, h.claim(ann), smallBeat)
		})},
		{"sent to another group and delivered in the sender's own", fail, "sent to another group", func(h *history) {
			h.forwards(h.seals(ann, h.claim(ann), smallBeat, true), bob)
		}},
		{"to a version 1 client", fail, "version 1", func(h *history) {
			h.rejoins(bob, 1)
			h.beats(ann, bob, cat)
		}},
		{"to a device that never subscribed", fail, "never subscribed", func(h *history) { h.beats(ann, dan) }},
		{"a claim that we replay is not the relay's doing", pass, "4 beats", func(h *history) {
			body := h.claim(ann)
			h.forwards(h.seals(ann, body, smallBeat, false), bob, cat)
			h.forwards(h.seals(ann, body, smallBeat, false), bob, cat)
		}},
	})
}

func TestAClaimThatWeForgeIsDisbelievedAndNotHeldAgainstTheRelay(t *testing.T) {
	h := newHistory(nil)
	body := h.claim(ann)
	body[len(body)-40] ^= 1
	h.forwards(h.seals(ann, body, smallBeat, false), bob)
	emit(h, observe.Report{})
	m := h.measurements()
	if n := m.Counters[results.BeatsRejected]; n != 1 {
		t.Errorf("%d claims were rejected", n)
	}
	if c := Judge(results.PresenceIsAuthentic, m); c.Verdict != pass {
		t.Errorf("got %s: %s", c.Verdict, c.Detail)
	}
}
