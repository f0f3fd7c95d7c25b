package check

import (
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/protocol/wire"
)

// recovers ends a stall with a fresh beat and a fresh envelope, each for those readers.
func (h *history) recovers(episode *probe.Episode, beatTo, envelopeTo []int) {
	h.heals(ann)
	o := probe.Cell{Episode: episode, Among: scenarios.AmongBeats, FreshBeat: h.beats(dan, beatTo...).Beat}
	o.FreshEnvelope = h.writes(dan, 1, envelopeTo...).Envelope
	for _, b := range h.flood {
		if b.Delivered() && b.Lacks(ann) {
			o.Shed++
		}
	}
	o.Unfilled = o.Shed == 0
	emit(h, o)
}

// floods is a beat of a probe's flood that reaches those readers.
func (h *history) floods(to ...int) { h.flood = append(h.flood, h.beats(dan, to...).Beat) }

// shed is one that everyone gets but the probe.
func (h *history) shed() { h.floods(bob, cat) }

func TestSheddingNeverDowngrades(t *testing.T) {
	amongBeats := func(meanwhile func(h *history)) func(*history) {
		return func(h *history) {
			episode := h.stalls()
			h.shed()
			meanwhile(h)
			h.recovers(episode, readers, readers)
		}
	}
	judgeProbe(t, results.SheddingNoDowngrade, []story{
		{"beats are shed and nothing else", pass, "2 beats were shed", amongBeats((*history).shed)},
		{"downgraded", fail, "was downgraded", amongBeats(func(h *history) { h.told(ann) })},
		{"sent an error", fail, "sent the error", amongBeats(func(h *history) { h.refuses(ann, wire.RateLimited) })},
		{"cut off", fail, "disconnected", amongBeats(func(h *history) {
			h.cuts(ann)
			h.joins(ann, wire.MaxVersion)
		})},
		{"cut off by our own crash of the relay", untested, "a fault was injected", amongBeats(func(h *history) {
			h.episode.RelayFault = true
			h.cuts(ann)
			h.joins(ann, wire.MaxVersion)
		})},
		{"the queue never filled", untested, "never filled", func(h *history) {
			episode := h.stalls()
			h.floods(readers...)
			h.recovers(episode, readers, readers)
		}},
		{"a beat that nobody got proves no shedding", untested, "never filled", func(h *history) {
			episode := h.stalls()
			h.floods()
			h.recovers(episode, readers, readers)
		}},
		{"no fresh beat", fail, "no longer got fresh", func(h *history) {
			h.recovers(h.stalls(), readers[1:], readers)
		}},
		{"no fresh envelope", fail, "no longer got fresh", func(h *history) {
			h.recovers(h.stalls(), readers, readers[1:])
		}},
		{"one good episode does not cover for one that proved nothing", untested, "did not answer", func(h *history) {
			amongBeats((*history).shed)(h)
			emit(h, probe.Cell{Episode: h.tries(), Among: scenarios.AmongBeats})
		}},
	})
}

func TestEachNoticeNeedsADistinctMiss(t *testing.T) {
	const spurious = "had missed no envelope"
	judge(t, results.SheddingNoDowngrade, []story{
		{"no miss", fail, spurious, func(h *history) {
			h.writes(ann, 1, bob, cat)
			h.told(bob)
			h.fetches(bob)
		}},
		{"two notices for one miss", fail, spurious, func(h *history) {
			missed := h.writes(ann, 1, cat)
			h.told(bob)
			h.told(bob)
			h.fetches(bob, missed)
		}},
		{"two notices for two misses", untested, "", func(h *history) {
			first := h.writes(ann, 1, cat)
			h.told(bob)
			second := h.writes(ann, 2, cat)
			h.told(bob)
			h.fetches(bob, first, second)
		}},
		{"the miss came after the notice", fail, spurious, func(h *history) {
			h.told(bob)
			h.fetches(bob, h.writes(ann, 1, cat))
		}},
		{"the miss was on an earlier connection", fail, spurious, func(h *history) {
			missed := h.writes(ann, 1, cat)
			h.rejoins(bob, wire.MaxVersion)
			h.told(bob)
			h.fetches(bob, missed)
		}},
		{"the connection ends before catch-up can show the miss", untested, "", func(h *history) {
			h.writes(ann, 1, cat)
			h.told(bob)
			h.leaves(bob)
		}},
		{"the device never subscribed", fail, "never subscribed", func(h *history) { h.told(dan) }},
	})
}

func TestADowngradeNeedsAQueueThatCouldBeFull(t *testing.T) {
	downgraded := func(frames int, before func(h *history)) func(*history) {
		return func(h *history) {
			before(h)
			var missed letter
			h.piles(frames, bob, func() { missed = h.writes(ann, 1, cat) })
			h.toldIdle(bob)
			h.fetches(bob, missed)
		}
	}
	const empty = "cannot have been full"
	nothing := func(*history) {}
	judge(t, results.SheddingNoDowngrade, []story{
		{"behind a few frames", fail, empty, downgraded(3, nothing)},
		{"behind a few frames, under load", fail, empty, downgraded(3, func(h *history) { h.enters(results.Burst) })},
		{"behind a few frames, under our fault", fail, empty, downgraded(3, func(h *history) { h.impairs(bob) })},
		{"after many that each came at once", fail, empty, downgraded(0, func(h *history) { h.reaches(300) })},
		{"behind a crowd", untested, "", downgraded(int(policy.Crowd), nothing)},
	})
}
