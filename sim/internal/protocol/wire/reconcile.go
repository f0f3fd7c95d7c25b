package wire

import (
	"encoding/binary"
	"slices"
	"sort"

	"github.com/zeebo/blake3"
)

const (
	listUpTo    = 16
	splitFactor = 8
)

// Item is one envelope as reconciliation sees it.
type Item struct {
	Seq  uint64
	Hash ID
}

// Items are always in ascending seq order.
type Items []Item

// Index is where seq is, or would go.
func (s Items) Index(seq uint64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].Seq >= seq })
}

// Between returns the items from lower up to upper, exclusive.
func (s Items) Between(lower, upper uint64) Items { return s[s.Index(lower):s.Index(upper)] }

// Fingerprint commits to every seq and hash.
func (s Items) Fingerprint() ID {
	b := binary.BigEndian.AppendUint64([]byte("weald negentropy fingerprint v1"), uint64(len(s)))
	for _, item := range s {
		b = append(binary.BigEndian.AppendUint64(b, item.Seq), item.Hash[:]...)
	}
	return blake3.Sum256(b)
}

func (s Items) hashes() []ID {
	hashes := make([]ID, len(s))
	for i, item := range s {
		hashes[i] = item.Hash
	}
	slices.SortFunc(hashes, compareIDs)
	return hashes
}

// describe appends ranges for s that end at upper. It leaves one range free
// for each of the later spans that must still be answered.
func describe(out []Range, s Items, upper uint64, later int) []Range {
	runs := min(splitFactor, max(1, MaxRanges-len(out)-later))
	if len(s) <= listUpTo || (runs == 1 && len(s) <= MaxListed) {
		return append(out, Range{Upper: upper, Mode: Listed, Hashes: s.hashes()})
	}
	size := (len(s) + runs - 1) / runs
	for ; len(s) > size; s = s[size:] {
		out = append(out, Range{Upper: s[size].Seq, Mode: Fingerprinted, Fingerprint: s[:size].Fingerprint()})
	}
	return append(out, Range{Upper: upper, Mode: Fingerprinted, Fingerprint: s.Fingerprint()})
}

// difference returns the hashes of a that b lacks. Both ascend.
func difference(a, b []ID) []ID {
	return slices.DeleteFunc(slices.Clone(a), func(id ID) bool {
		_, found := slices.BinarySearchFunc(b, id, compareIDs)
		return found
	})
}

// Opening is a client's first message. It skips what lies below from, which
// the client knows that it holds whole.
func Opening(from uint64, held Items) []Range {
	var out []Range
	if from > 1 {
		out = append(out, Range{Upper: from})
	}
	return describe(out, held, EndOfLog, 0)
}

// ClientAnswer is a client's next message, with the hashes that it lacks and those that the relay lacks.
func ClientAnswer(held Items, incoming []Range) (reply []Range, want, send []ID) {
	var lower uint64
	for i, r := range incoming {
		mine := held.Between(lower, r.Upper)
		lower = r.Upper
		agreed := r.Mode == Skip || (r.Mode == Fingerprinted && r.Fingerprint == mine.Fingerprint())
		if r.Mode == Listed {
			hashes := mine.hashes()
			want = append(want, difference(r.Hashes, hashes)...)
			send = append(send, difference(hashes, r.Hashes)...)
			agreed = slices.Equal(hashes, r.Hashes)
		}
		if agreed {
			reply = append(reply, Range{Upper: r.Upper})
		} else {
			reply = describe(reply, mine, r.Upper, len(incoming)-i-1)
		}
	}
	return reply, want, send
}

// RelayAnswer is a relay's next message. It reads spans of the log through
// stored, and offers each envelope that the client lacks to push, which says
// whether it went out. A range cut short comes back as a fingerprint.
func RelayAnswer(incoming []Range, stored func(lower, upper uint64) Items, push func(ID) bool) []Range {
	var reply []Range
	var next uint64
	for i, r := range incoming {
		lower := next
		next = r.Upper
		if r.Mode == Skip {
			reply = append(reply, Range{Upper: r.Upper})
			continue
		}
		mine := stored(lower, r.Upper)
		agreed := r.Mode == Fingerprinted && r.Fingerprint == mine.Fingerprint()
		if r.Mode == Listed {
			hashes := mine.hashes()
			if slices.ContainsFunc(difference(hashes, r.Hashes), func(id ID) bool { return !push(id) }) {
				reply = append(reply, Range{Upper: r.Upper, Mode: Fingerprinted, Fingerprint: mine.Fingerprint()})
				continue
			}
			agreed = len(difference(r.Hashes, hashes)) == 0
		}
		if agreed {
			reply = append(reply, Range{Upper: r.Upper})
		} else {
			reply = describe(reply, mine, r.Upper, len(incoming)-i-1)
		}
	}
	return reply
}

// Requesting returns a client's message that makes the relay push every envelope from lower up to upper, exclusive, except those that are held.
func Requesting(lower, upper uint64, held Items) []Range {
	var out []Range
	if lower > 1 {
		out = append(out, Range{Upper: lower})
	}
	out = append(out, Range{Upper: upper, Mode: Listed, Hashes: held.hashes()})
	if upper != EndOfLog {
		out = append(out, Range{Upper: EndOfLog})
	}
	return out
}
