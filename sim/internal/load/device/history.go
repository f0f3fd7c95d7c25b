package device

import (
	"slices"

	"wealdsim/sim/internal/protocol/wire"
)

const (
	// stretchSize is how many envelopes of the run share one fingerprint, and pastStretchSize how many from before it.
	stretchSize     = wire.WideRange
	pastStretchSize = 4096
	// described is how many of a group's newest seqs a device describes in a RECON. A relay would dispute older ones for ever.
	// The margin allows for what the relay stores while the RECON is on its way.
	described = wire.ReconWindow - 1024
)

// history is what the devices of a workspace hold of one group, as fingerprints that are worked out once for all of them.
// It takes about 30 KiB at most, however long the log is.
type history struct {
	// first is the oldest seq that the relay is taken to hold, and end the first that no device's cursor has passed.
	first, end uint64
	// sealed are the finished stretches, in order and without overlap. recent are the envelopes after them, from recentFrom on.
	sealed     []stretch
	recentFrom uint64
	recent     wire.Items
	// newest is the part of recent that was last described.
	newest stretch
	// anchors are the snapshots and checkpoints that compactions have left.
	anchors wire.Items
}

type stretch struct {
	lower, upper uint64
	fingerprint  wire.ID
}

func (h *Home) history(g int) *history {
	if h.histories == nil {
		h.histories = make([]history, len(h.Heads))
		for i, head := range h.Heads {
			h.histories[i] = history{first: 1, end: head + 1, recentFrom: head + 1}
		}
	}
	return &h.histories[g]
}

// KnowPast gives what a group was seeded with, from the seq first to last, so that devices describe that too.
// Call it before any device connects, since the hashing would delay them.
func (h *Home) KnowPast(g int, first, last uint64, items func(lower, upper uint64) wire.Items) {
	past := h.history(g)
	past.first = first
	for lower := max(first, past.end-min(past.end, described)); lower <= last; lower += pastStretchSize {
		upper := min(lower+pastStretchSize, last+1)
		past.sealed = append(past.sealed, stretch{lower, upper, items(lower, upper).Fingerprint()})
	}
}

// passed takes an envelope that a device's cursor has passed. Only the device that is furthest on adds anything.
func (h *history) passed(item wire.Item) {
	if item.Seq < h.end {
		return
	}
	h.recent, h.end = append(h.recent, item), item.Seq+1
	if len(h.recent) == stretchSize {
		h.sealed = slices.DeleteFunc(h.sealed, func(s stretch) bool { return s.lower+described < h.end })
		h.sealed = append(h.sealed, stretch{h.recentFrom, h.end, h.recent.Fingerprint()})
		h.recent, h.recentFrom = h.recent[:0], h.end
	}
}

// describe returns ranges that end at next, for a device that holds everything from oldest up to there.
// head is the relay's. Whatever no whole stretch covers is skipped.
func (h *history) describe(oldest, next, head uint64) (out []wire.Range) {
	at := uint64(1)
	add := func(s stretch) {
		if s.lower < oldest || s.upper > next || s.lower+described <= head {
			return
		}
		if s.lower > at {
			out = append(out, wire.Range{Upper: s.lower})
		}
		out, at = append(out, wire.Range{Upper: s.upper, Mode: wire.Fingerprinted, Fingerprint: s.fingerprint}), s.upper
	}
	for _, s := range h.sealed {
		add(s)
	}
	if upper := min(next, h.end); upper > h.recentFrom {
		if h.newest.upper != upper {
			h.newest = stretch{h.recentFrom, upper, h.recent.Between(0, upper).Fingerprint()}
		}
		add(h.newest)
	}
	if next > at {
		out = append(out, wire.Range{Upper: next})
	}
	return out
}

// window is how many rows a relay reads to answer one RECON.
func (h *history) window() int { return int(min(h.end-min(h.first, h.end), wire.ReconWindow)) }
