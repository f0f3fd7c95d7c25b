package check

import (
	"bytes"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/wire"
)

func TestPresenceIsAuthentic(t *testing.T) {
	const strange = "no member of the group sent"
	changed := func(change func(h *history, f *wire.Live)) func(*history) {
		return func(h *history) {
			p := h.beats(h.ann, h.cat)
			p.frame.CT = bytes.Clone(p.frame.CT)
			change(h, &p.frame)
			h.forwards(p, h.bob)
		}
	}
	judge(t, results.PresenceIsAuthentic, []story{
		{"as sent", pass, "2 beats", func(h *history) { h.beats(h.ann, h.bob, h.cat) }},
		{"out of order", pass, "", func(h *history) {
			first := h.beats(h.ann, h.cat)
			h.beats(h.ann, h.bob, h.cat)
			h.forwards(first, h.bob)
		}},
		{"echo", fail, "its own beat", func(h *history) { h.beats(h.ann, h.ann, h.bob, h.cat) }},
		{"from its own earlier connection", pass, "", func(h *history) {
			p := h.beats(h.ann, h.bob, h.cat)
			h.rejoins(h.ann, wire.MaxVersion)
			h.forwards(p, h.ann)
		}},
		{"twice", fail, "more often", func(h *history) { h.beats(h.ann, h.bob, h.bob, h.cat) }},
		{"again, long after", fail, "more often", func(h *history) {
			p := h.beats(h.ann, h.bob, h.cat)
			for range 40 {
				h.wait(20 * time.Second)
				h.beats(h.ann, h.bob, h.cat)
			}
			h.Sweep()
			h.forwards(p, h.bob)
		}},
		{"altered", fail, strange, changed(func(_ *history, f *wire.Live) { f.CT[40] ^= 1 })},
		{"cut short", fail, strange, changed(func(_ *history, f *wire.Live) { f.CT = f.CT[:5] })},
		{"from a member that does not exist", fail, strange, changed(func(_ *history, f *wire.Live) { f.CT[2] = 0xff })},
		{"in another epoch", fail, strange, changed(func(_ *history, f *wire.Live) { f.Epoch++ })},
		{"in another group", fail, strange, changed(func(h *history, f *wire.Live) { f.Group = h.keys.Groups[1] })},
		{"from another workspace", fail, strange, changed(func(h *history, f *wire.Live) {
			f.CT = presence.Secret{1}.Keyring(presence.Checksum{}, 1, 4, 1).Seal(0, presence.Label{Number: 1}, h.claim(h.ann), smallBeat)
		})},
		{"sent to another group and delivered in the sender's own", fail, "sent to another group", func(h *history) {
			h.forwards(h.seals(h.ann, h.claim(h.ann), smallBeat, false), h.bob)
		}},
		{"to a version 1 client", fail, "version 1", func(h *history) {
			h.rejoins(h.bob, 1)
			h.beats(h.ann, h.bob, h.cat)
		}},
		{"to a device that never subscribed", fail, "never subscribed", func(h *history) { h.beats(h.ann, h.dan) }},
		{"a claim that we replay is not the relay's doing", pass, "4 beats", func(h *history) {
			body := h.claim(h.ann)
			h.forwards(h.seals(h.ann, body, smallBeat, true), h.bob, h.cat)
			h.forwards(h.seals(h.ann, body, smallBeat, true), h.bob, h.cat)
		}},
	})
}

func TestAClaimThatWeForgeIsDisbelievedAndNotHeldAgainstTheRelay(t *testing.T) {
	h := newHistory()
	body := h.claim(h.ann)
	body[len(body)-40] ^= 1
	if _, claim, authentic := h.bob.BeatReceived(h.seals(h.ann, body, smallBeat, true).frame); !authentic || claim != nil {
		t.Errorf("authentic is %v, with claim %v", authentic, claim)
	}
	h.Report()
	if c := Judge(results.PresenceIsAuthentic, h.measurements()); c.Verdict != pass {
		t.Errorf("got %s: %s", c.Verdict, c.Detail)
	}
}
