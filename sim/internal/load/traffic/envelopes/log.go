package envelopes

import (
	"slices"
	"time"

	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/wire"
)

// chunkSize is how many envelopes one fingerprint covers. It is few enough that a relay sends them all in answer to one request.
const chunkSize = 128

// log is what a group's stored envelopes must be, as the relay's own acks and pushes numbered them. To bound its memory,
// older stretches are sealed: each is reduced to a chunk, which keeps only a count and a fingerprint.
type log struct {
	// past is what the group held before the run, and from is the first seq after that.
	past []stretch
	from uint64
	// seeded is the history with which the group begins. Past may have only samples of its oldest part.
	seeded plan.Past
	// pastUnknown says that earlier runs left something in the group, which the relay has yet to describe.
	pastUnknown bool

	chunks  []chunk
	recent  wire.Items
	learned []time.Duration // when the seq of each item in recent became known
	// restartedAfter is the newest seq that the run had seen when the relay was last restarted, or 0.
	restartedAfter uint64
	// auditor is nil until the group's audit begins.
	auditor *device.Device
	cutting
}

type chunk struct {
	upper       uint64
	size        int
	fingerprint wire.ID
}

// newLogs returns a log for each of the workspace's groups.
func newLogs(w *traffic.Workspace) []log {
	logs := make([]log, w.Groups.Len())
	for g := range logs {
		logs[g].from = w.Heads[g] + 1
	}
	knowSeededPast(w, logs)
	if w.Reused {
		learnPast(w, logs)
	}
	markRestarts(w, logs)
	return logs
}

// floor is the lowest seq that is not sealed.
func (g *log) floor() uint64 {
	if n := len(g.chunks); n > 0 {
		return g.chunks[n-1].upper
	}
	return g.start()
}

// start is where the first chunk begins: after the past, and after the newest checkpoint.
func (g *log) start() uint64 { return max(g.from, g.done.barrier+1) }

// end is the seq after the newest that is known.
func (g *log) end() uint64 {
	if n := len(g.recent); n > 0 {
		return g.recent[n-1].Seq + 1
	}
	return g.floor()
}

// add enters an envelope in the log, and reports whether its seq was free.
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

func (g *log) knows(hash wire.ID) bool {
	return slices.ContainsFunc(g.recent, func(known wire.Item) bool { return known.Hash == hash })
}

// allows reports whether an envelope may have that seq in one of the logs. Within a sealed stretch only the audit can tell.
func allows(logs []log, item wire.Item) (sealed bool) {
	for i := range logs {
		switch g := &logs[i]; {
		case g.holds(item):
			return true
		case g.knows(item.Hash) && !g.ordered.drops(item.Seq):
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
	for g.sizes == nil && len(g.recent) >= 2*chunkSize && g.learned[chunkSize-1] < unnumbered {
		n := g.cut(g.recent, chunkSize)
		g.chunks = append(g.chunks, chunk{g.recent[n-1].Seq + 1, n, g.recent[:n].Fingerprint()})
		g.recent, g.learned = slices.Delete(g.recent, 0, n), slices.Delete(g.learned, 0, n)
	}
}

// cut is how many of the items, up to most, make the next stretch. None lies on both sides of a restart.
func (g *log) cut(items wire.Items, most int) int {
	if before := items.Index(g.restartedAfter + 1); before > 0 {
		return min(before, most)
	}
	return min(len(items), most)
}

// empty reports whether the group has nothing to audit.
func (g *log) empty() bool {
	return len(g.recent)+len(g.past)+len(g.done.anchors) == 0 && !g.pastUnknown
}

// stretches cuts the log below that seq into parts that each fit one round of reconciliation.
func (g *log) stretches(below uint64) []stretch {
	all, lower := slices.Concat(g.past, g.anchorStretches()), g.start()
	add := func(s stretch) {
		s.lower, s.own, s.earlier = lower, true, s.upper <= g.restartedAfter+1
		all, lower = append(all, s), s.upper
	}
	for _, c := range g.chunks {
		add(stretch{upper: c.upper, size: c.size, fingerprint: c.fingerprint})
	}
	for rest := g.recent.Between(0, below); len(rest) > 0; {
		n := g.cut(rest, max(chunkSize, len(g.recent)/chunkSize))
		add(stretch{upper: rest[n-1].Seq + 1, size: n, fingerprint: rest[:n].Fingerprint(), items: slices.Clone(rest[:n])})
		rest = rest[n:]
	}
	return all
}
