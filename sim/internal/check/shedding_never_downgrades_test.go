package check

import (
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/wire"
)

// recovers ends a stall with a fresh beat and a fresh envelope, each for those readers.
func (h *history) recovers(w *Watch, beatTo, envelopeTo []*Member) {
	h.ann.Heal()
	w.JudgeBeatStall(BeatStall{Beat: h.beats(h.dan, beatTo...).Beat, Envelope: h.writes(h.dan, 1, envelopeTo...).Envelope, Flushed: true})
}

func (h *history) readers() []*Member { return []*Member{h.ann, h.bob, h.cat} }

// shed is a beat that everyone gets but the probe.
func (h *history) shed() { h.beats(h.dan, h.bob, h.cat) }

func TestSheddingNeverDowngrades(t *testing.T) {
	amongBeats := func(meanwhile func(h *history)) func(*history) {
		return func(h *history) {
			w := h.stalls()
			h.shed()
			meanwhile(h)
			h.recovers(w, h.readers(), h.readers())
		}
	}
	judge(t, results.SheddingNoDowngrade, []story{
		{"beats are shed and nothing else", pass, "2 beats were shed", amongBeats((*history).shed)},
		{"downgraded", fail, "was downgraded", amongBeats(func(h *history) { h.told(h.ann) })},
		{"sent an error", fail, "sent the error", amongBeats(func(h *history) { h.ann.Refused(wire.RateLimited, false) })},
		{"cut off", fail, "disconnected", amongBeats(func(h *history) {
			h.ann.Disconnected(true)
			h.joins(h.ann, wire.MaxVersion)
		})},
		{"cut off by our own crash of the relay", untested, "a fault was injected", amongBeats(func(h *history) {
			h.ann.RelayFault()
			h.ann.Disconnected(true)
			h.joins(h.ann, wire.MaxVersion)
		})},
		{"the queue never filled", untested, "never filled", func(h *history) {
			w := h.stalls()
			h.beats(h.dan, h.readers()...)
			h.recovers(w, h.readers(), h.readers())
		}},
		{"a beat that nobody got proves no shedding", untested, "never filled", func(h *history) {
			w := h.stalls()
			h.beats(h.dan)
			h.recovers(w, h.readers(), h.readers())
		}},
		{"no fresh beat", fail, "no longer got fresh", func(h *history) {
			h.recovers(h.stalls(), h.readers()[1:], h.readers())
		}},
		{"no fresh envelope", fail, "no longer got fresh", func(h *history) {
			h.recovers(h.stalls(), h.readers(), h.readers()[1:])
		}},
		{"one good trial does not cover for one that proved nothing", untested, "did not answer", func(h *history) {
			amongBeats((*history).shed)(h)
			h.watches().JudgeBeatStall(BeatStall{})
		}},
	})
}

func TestEachNoticeNeedsADistinctMiss(t *testing.T) {
	const spurious = "had missed no envelope"
	judge(t, results.SheddingNoDowngrade, []story{
		{"no miss", fail, spurious, func(h *history) {
			h.writes(h.ann, 1, h.bob, h.cat)
			h.told(h.bob)
			h.fetches(h.bob)
		}},
		{"two notices for one miss", fail, spurious, func(h *history) {
			missed := h.writes(h.ann, 1, h.cat)
			h.told(h.bob)
			h.told(h.bob)
			h.fetches(h.bob, missed)
		}},
		{"two notices for two misses", untested, "", func(h *history) {
			first := h.writes(h.ann, 1, h.cat)
			h.told(h.bob)
			second := h.writes(h.ann, 2, h.cat)
			h.told(h.bob)
			h.fetches(h.bob, first, second)
		}},
		{"the miss came after the notice", fail, spurious, func(h *history) {
			h.told(h.bob)
			h.fetches(h.bob, h.writes(h.ann, 1, h.cat))
		}},
		{"the miss was on an earlier connection", fail, spurious, func(h *history) {
			missed := h.writes(h.ann, 1, h.cat)
			h.rejoins(h.bob, wire.MaxVersion)
			h.told(h.bob)
			h.fetches(h.bob, missed)
		}},
		{"the connection ends before catch-up can show the miss", untested, "", func(h *history) {
			h.writes(h.ann, 1, h.cat)
			h.told(h.bob)
			h.bob.Disconnected(false)
		}},
		{"the device never subscribed", fail, "never subscribed", func(h *history) { h.told(h.dan) }},
	})
}
