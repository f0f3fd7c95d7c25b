package envelopes

import (
	"slices"
	"time"

	"wealdsim/sim/internal/wire"
)

// chunkSize keeps the chunks of the relay's window of 100,000 within one message's 1,024 ranges.
const chunkSize = 128

// log is what a group's stored envelopes must be, as the relay's own acks and
// pushes numbered them. Older stretches shrink to one fingerprint each.
type log struct {
	from    uint64 // the lowest seq that chunks or recent may hold
	chunks  []chunk
	recent  wire.Items
	learned []time.Duration // for each of recent
}

type chunk struct {
	upper       uint64
	fingerprint wire.ID
}

// floor is the lowest seq that is not sealed.
func (g *log) floor() uint64 {
	if n := len(g.chunks); n > 0 {
		return g.chunks[n-1].upper
	}
	return g.from
}

// add reports whether the seq was free.
func (g *log) add(item wire.Item, now time.Duration) bool {
	i := g.recent.Index(item.Seq)
	if item.Seq < g.floor() || item.Seq >= wire.EndOfLog-1 || (i < len(g.recent) && g.recent[i].Seq == item.Seq) {
		return false
	}
	g.recent, g.learned = slices.Insert(g.recent, i, item), slices.Insert(g.learned, i, now)
	return true
}

func (g *log) holds(item wire.Item) bool {
	i := g.recent.Index(item.Seq)
	return i < len(g.recent) && g.recent[i] == item
}

// allows reports whether an envelope may have that seq in one of the logs. Within a sealed stretch only the audit can tell.
func allows(logs []log, item wire.Item) (sealed bool) {
	for i := range logs {
		switch g := &logs[i]; {
		case g.holds(item):
			return true
		case slices.ContainsFunc(g.recent, func(known wire.Item) bool { return known.Hash == item.Hash }):
			return false
		case item.Seq > 0 && item.Seq < g.floor():
			sealed = true
		}
	}
	return sealed
}

// seal closes stretches in which no envelope can still turn up. unnumbered is
// when the oldest envelope whose seq is unknown was sent.
func (g *log) seal(unnumbered time.Duration) {
	for len(g.recent) >= 2*chunkSize && g.learned[chunkSize-1] < unnumbered {
		g.chunks = append(g.chunks, chunk{g.recent[chunkSize-1].Seq + 1, g.recent[:chunkSize].Fingerprint()})
		g.recent, g.learned = slices.Delete(g.recent, 0, chunkSize), slices.Delete(g.learned, 0, chunkSize)
	}
	// A relay compares only its newest envelopes, so older chunks could never be audited.
	for len(g.chunks) > 0 && (len(g.chunks)+2)*chunkSize+len(g.recent) > wire.ReconWindow {
		g.from, g.chunks = g.chunks[0].upper, g.chunks[1:]
	}
}

// stretch is a part of the log, from lower up to upper, exclusive.
type stretch struct {
	lower, upper uint64
	fingerprint  wire.ID
	// items is nil if the stretch is sealed.
	items wire.Items
}

// stretches cuts the whole log into parts that each fit one round of reconciliation.
func (g *log) stretches() (all []stretch) {
	lower := g.from
	for _, c := range g.chunks {
		all, lower = append(all, stretch{lower, c.upper, c.fingerprint, nil}), c.upper
	}
	for items := range slices.Chunk(g.recent, max(chunkSize, len(g.recent)/chunkSize)) {
		upper := items[len(items)-1].Seq + 1
		all, lower = append(all, stretch{lower, upper, items.Fingerprint(), slices.Clone(items)}), upper
	}
	return all
}

func (s stretch) size() int {
	if s.items == nil {
		return chunkSize
	}
	return len(s.items)
}
