package envelopes

import (
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// endSize is how many envelopes the first and the last stretch of a seeded history have. It
	// is small, so that one answer holds both and the run's newest too.
	endSize = 16
	// learnedWidth is how many seqs each range of pastQuestion covers. A relay describes a range in 8 parts, so each part is then one chunk.
	learnedWidth = 8 * chunkSize
	// helpsWith is how many groups a device learns about for auditors that have not connected yet.
	helpsWith = 16
	// mostRemote is about how many stretches stand for all that is too old to be reconciled.
	mostRemote = 2 * mostFetches
)

// knowSeededPast fingerprints the seeded history before any device connects, since the hashing would delay the devices. Where the history
// is too old for a relay to reconcile, it takes only evenly spaced samples, which bounds the cost for each group.
func knowSeededPast(w *traffic.Workspace, logs []log) {
	for g, past := range w.Pasts {
		l, seeded, end := &logs[g], NewSeeded(w.Keys.Groups[g], past.Mix), past.Last+1
		l.seeded = past
		window := max(past.First(), min(l.from-min(l.from, wire.ReconWindow), end-min(end, endSize)))
		gap := (window - past.First()) / (mostRemote * chunkSize) * chunkSize
		for lower := past.First(); lower < end; {
			upper := end
			if lower == past.First() {
				upper = min(upper, lower+endSize)
			} else if upper-lower > endSize {
				upper = min(upper-endSize, lower+chunkSize)
			}
			items := seeded.Items(lower, upper)
			l.past = append(l.past, stretch{lower: lower, upper: upper, size: len(items), fingerprint: items.Fingerprint(), earlier: true})
			lower = max(upper, min(upper+gap, window))
		}
	}
}

// learnPast has the first members to connect ask the relay to describe what earlier runs left in each group.
func learnPast(w *traffic.Workspace, logs []log) {
	asked := make([]bool, len(logs))
	for g := range logs {
		logs[g].pastUnknown = logs[g].from > logs[g].seeded.Last+1
	}
	var learn func(d *device.Device, groups []uint16, helped int)
	learn = func(d *device.Device, groups []uint16, helped int) {
		for i, g := range groups {
			if !logs[g].pastUnknown || asked[g] || (helped >= helpsWith && w.Auditor(int(g)) != d) || w.Auditor(int(g)) == nil {
				continue
			}
			asked[g] = true
			d.Ask(int(g), logs[g].pastQuestion(), func(answer []wire.Range) {
				asked[g] = false
				if answer != nil {
					logs[g].notePast(answer)
					learn(d, groups[i+1:], helped+1)
				}
			})
			return
		}
	}
	observe.On(w.Stream, func(o observe.Ready) { learn(w.Devices[o.Device], w.Groups.Of(o.Device), 0) })
}

// pastFrom is the oldest seq that was not seeded and that a relay is sure to describe, even if the run has begun to write.
func (g *log) pastFrom() uint64 {
	return g.from - min(g.from-1-g.seeded.Last, wire.ReconWindow-windowMargin)
}

// pastQuestion asks a relay to describe the group's past. Its fingerprints are wrong on purpose, so the relay answers with its own and sends no envelope.
func (g *log) pastQuestion() []wire.Range {
	var q question
	for lower := g.pastFrom(); lower < g.from; lower += learnedWidth {
		q.add(lower, wire.Range{Upper: min(lower+learnedWidth, g.from), Mode: wire.Fingerprinted})
	}
	return q.ranges()
}

func (g *log) notePast(answer []wire.Range) {
	lower, nothing := g.pastFrom(), wire.Items{}.Fingerprint()
	for _, r := range answer {
		holds := len(r.Hashes) > 0 || (r.Mode == wire.Fingerprinted && r.Fingerprint != nothing)
		if holds && lower < r.Upper && r.Upper <= g.from {
			g.past = append(g.past, stretch{lower: lower, upper: r.Upper, size: len(r.Hashes), fingerprint: r.Fingerprint, hashes: r.Hashes,
				earlier: true, inherited: true})
		}
		lower = max(lower, r.Upper)
	}
	g.pastUnknown = false
}

// markRestarts notes in each log how far it had come when the relay is last restarted.
func markRestarts(w *traffic.Workspace, logs []log) {
	at, due := w.Plan.LastRestart()
	if !due {
		return
	}
	mark := func() {
		for g := range logs {
			if l := &logs[g]; len(l.recent) > 0 {
				l.restartedAfter = l.recent[len(l.recent)-1].Seq
			}
		}
	}
	observe.On(w.Stream, func(observe.Tick) {
		if due && w.Tally.Start != clock.Never {
			due = false
			w.Clock.At(max(w.Now(), w.Tally.Start+at), mark)
		}
	})
}

// recalls reports whether a pushed envelope is from before the run and has come to its group's auditor, and handles it if so.
// No member sealed such an envelope. It is intact if it has its hash, which the fingerprints vouch for.
func (r *debts) recalls(reader int, f wire.Envelope) bool {
	g := r.Keys.GroupIndex(f.Group)
	if g < 0 || r.logs[g].auditor != r.Devices[reader] || f.Seq == 0 || f.Seq >= r.logs[g].from {
		return false
	}
	if f.Address() != f.Hash {
		observe.Emit(r.Stream, Rotted{Auditor: reader, Group: g, Item: wire.Item{Seq: f.Seq, Hash: f.Hash}})
	}
	r.crowds(reader, len(f.CT))
	r.fetching.takes(reader, g, wire.Item{Seq: f.Seq, Hash: f.Hash})
	return true
}

// Rotted says that an envelope from before the run has come with a content that does not have its hash.
type Rotted struct {
	Auditor, Group int
	Item           wire.Item
}

// Recalled says how the audit ended for the part of one group that was stored before the run, or before its last restart.
type Recalled struct {
	Auditor, Group int
	Finding        Finding
	// Held is how many envelopes that part has, Compared how many were compared by fingerprint, and Fetched how many were
	// fetched. They leave out what earlier runs left, of which the number is not known. Inherited says that there is some.
	Held, Compared, Fetched int
	Inherited               bool
	// The stretch at fault is from From up to To, inclusive. BeforeRun says that it is older than the run.
	From, To  uint64
	BeforeRun bool
}
