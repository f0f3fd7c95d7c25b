package envelopes

import (
	"slices"

	"wealdsim/sim/internal/protocol/wire"
)

// stretch is a part of a log, from lower up to upper, exclusive.
type stretch struct {
	lower, upper uint64
	// size is how many envelopes it has, or 0 if that is not known.
	size        int
	fingerprint wire.ID
	// items is nil if the stretch is sealed. hashes takes the fingerprint's place if the relay described the stretch by a list.
	items  wire.Items
	hashes []wire.ID
	// own says that this run wrote it, and earlier that it was stored before the run or before its last restart.
	own, earlier bool
	// inherited says that an earlier run left it, so that all that is known of it is what the relay said.
	inherited bool
	// anchors says that it is snapshots and checkpoints that a compaction had to spare.
	anchors bool
}

// claim is the stretch as a question describes it.
func (s stretch) claim() wire.Range {
	if len(s.hashes) > 0 {
		return wire.Range{Upper: s.upper, Mode: wire.Listed, Hashes: s.hashes}
	}
	return wire.Range{Upper: s.upper, Mode: wire.Fingerprinted, Fingerprint: s.fingerprint}
}

// missing returns the first envelope that got lacks, if the stretch still lists them, and whether it lacks any.
func (s stretch) missing(got wire.Items) (hash *wire.ID, some bool) {
	if s.items == nil && len(s.hashes) == 0 {
		return nil, len(got) < s.size || got.Fingerprint() != s.fingerprint
	}
	for _, item := range s.items {
		if i := got.Index(item.Seq); i == len(got) || got[i] != item {
			return &item.Hash, true
		}
	}
	for _, hash := range s.hashes {
		if !slices.ContainsFunc(got, func(item wire.Item) bool { return item.Hash == hash }) {
			return &hash, true
		}
	}
	return nil, false
}

// disputedBy reports whether an answer has anything but a skip for any part of the stretch.
func (s stretch) disputedBy(answer []wire.Range) bool {
	var lower uint64
	for _, r := range answer {
		if r.Mode != wire.Skip && lower < s.upper && r.Upper > s.lower {
			return true
		}
		lower = r.Upper
	}
	return false
}

// question is a RECON message that skips all but the ranges which are added to it, in ascending order.
type question []wire.Range

func (q question) end() uint64 {
	if len(q) == 0 {
		return 1
	}
	return q[len(q)-1].Upper
}

func (q *question) add(lower uint64, r wire.Range) {
	if lower > q.end() {
		*q = append(*q, wire.Range{Upper: lower})
	}
	*q = append(*q, r)
}

func (q question) ranges() []wire.Range {
	if q.end() == wire.EndOfLog {
		return q
	}
	return append(q, wire.Range{Upper: wire.EndOfLog})
}
