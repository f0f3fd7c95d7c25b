package envelopes

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is what a compaction changes in what a group must hold. Every shard calls Pin before the snapshots
// are written, Order before the DROP is sent, and Conclude when its outcome is known.

// cut is a group after a compaction: below the barrier, only the anchors need be stored. The zero value is a group that has had none.
type cut struct {
	barrier uint64
	// anchors are the snapshots and checkpoints of all compactions. The last is at the barrier.
	anchors wire.Items
	// at is when it was ordered, and so an envelope that was first sent later lies above the barrier.
	at time.Duration
}

// drops reports whether the envelope with that seq may be gone.
func (c *cut) drops(seq uint64) bool {
	return seq < c.barrier && len(c.anchors.Between(seq, seq+1)) == 0
}

// cutting is a log's part in compactions.
type cutting struct {
	// done is the newest that was carried out. ordered is the same, unless a later one awaits its outcome.
	done, ordered cut
	// bytes adds up the ciphertexts from the barrier up. sizes has that of each since Pin, by seq. The log is not sealed until sizes is nil again.
	bytes int64
	sizes map[uint64]int
}

// Sunk says that a new envelope was given a seq below the barrier of a compaction.
type Sunk struct {
	*Envelope
	Device  int
	Barrier uint64
}

// Pin has a group's newest envelopes kept one by one, since a barrier will fall among them.
func (d *debts) Pin(g int) { d.logs[g].sizes = map[uint64]int{} }

// Order notes that the relay may delete all below a checkpoint, which is the last of those anchors, from now on.
func (d *debts) Order(g int, anchors wire.Items) {
	l := &d.logs[g]
	l.ordered = cut{anchors[len(anchors)-1].Seq, slices.Concat(l.done.anchors, anchors), d.Now()}
}

// Dropped reports whether a compaction may have deleted the envelope of a group with that seq.
func (d *debts) Dropped(g int, seq uint64) bool { return d.logs[g].ordered.drops(seq) }

// Doomed is what an ordered compaction is to delete, and the anchors that it is to spare, of which the last is its checkpoint.
// It is exact in a shard of which one device holds all of the group up to there, but that a restore leaves only bounds on the bytes.
func (d *debts) Doomed(g int) (rows int64, bytes [2]int64, anchors wire.Items) {
	l := &d.logs[g]
	seeded := l.seeded
	seeded.Commits = 0
	most := seeded.Bytes() + l.bytes - l.sized(func(seq uint64) bool { return !l.ordered.drops(seq) })
	if rows, bytes = int64(seeded.Envelopes()), [2]int64{most, most}; d.healing != nil {
		bytes[0] = seeded.Bytes()
	}
	for _, c := range l.chunks {
		rows += int64(c.size)
	}
	for _, item := range l.recent {
		if l.ordered.drops(item.Seq) {
			rows++
		}
	}
	return rows, bytes, l.ordered.anchors
}

func (g *log) sized(counts func(seq uint64) bool) (bytes int64) {
	for seq, size := range g.sizes {
		if counts(seq) {
			bytes += int64(size)
		}
	}
	return bytes
}

// Conclude ends a group's compaction. If nothing was deleted, the relay is held to all of the log again.
func (d *debts) Conclude(g int, deleted bool) {
	l := &d.logs[g]
	if deleted {
		n := l.recent.Index(l.ordered.barrier + 1)
		l.bytes = l.sized(func(seq uint64) bool { return seq > l.ordered.barrier })
		l.done, l.recent, l.learned = l.ordered, l.recent[n:], l.learned[n:]
		l.past, l.chunks, l.seeded.Removed = nil, nil, l.seeded.Last
		d.Compacted(g, l.done.anchors)
		if d.releaseDropped(); d.healing != nil {
			d.healing.release(func(f *Former) bool { return f.Group == g && f.Seq > 0 && l.done.drops(f.Seq) })
		}
	}
	l.ordered, l.sizes = l.done, nil
}

// releaseDropped ends the debts for deleted envelopes to readers that would have had to fetch them. What fan-out owes is still owed.
func (d *debts) releaseDropped() {
	dropped := func(e *Envelope) bool { return e.taken && d.logs[e.Group].done.drops(e.Seq) }
	for _, e := range d.open {
		if e.Debts() == 0 || !dropped(e) {
			continue
		}
		for _, reader := range d.Local() {
			d.copies.Release(reader.Index, results.Compacted, func(owed *ledger.Entry) bool {
				e := owed.Frame.(*Envelope)
				return dropped(e) && e.SentAt <= d.subscription(reader.Index, e.Group).boundFrom
			})
		}
		return
	}
}

// enter puts an envelope in its group's log, and reports whether its seq was free.
func (d *debts) enter(e *Envelope, seq uint64, device int) (free bool) {
	l := &d.logs[e.Group]
	switch c := &l.ordered; {
	case seq <= c.barrier && e.SentAt > c.at:
		e.Seq = seq
		observe.Emit(d.Stream, Sunk{e, device, c.barrier})
	case l.done.drops(seq):
		return true // only another shard had seen it by the time of the compaction
	}
	if l.bytes += int64(e.size); l.sizes != nil {
		l.sizes[seq] = e.size
	}
	return l.add(wire.Item{Seq: seq, Hash: e.Hash}, d.Now())
}

// storedAnew reports whether a second seq for an envelope is explained: its author had no ack, and sent it again after a compaction had deleted it.
func (d *debts) storedAnew(e *Envelope, seq uint64, device int) bool {
	c := &d.logs[e.Group].ordered
	if e.former == 0 && c.drops(e.Seq) && seq > c.barrier && e.AckAt > c.at {
		e.former, e.Seq = e.Seq, seq
		return d.enter(e, seq, device)
	}
	return seq == e.former && seq != 0
}

// anchorStretches cuts the anchors into runs of neighbours. Nothing is claimed of the seqs between those.
func (g *log) anchorStretches() (all []stretch) {
	for rest := g.done.anchors; len(rest) > 0; {
		n := 1
		for n < g.cut(rest, chunkSize) && rest[n].Seq == rest[n-1].Seq+1 {
			n++
		}
		all = append(all, stretch{
			lower: rest[0].Seq, upper: rest[n-1].Seq + 1, size: n, fingerprint: rest[:n].Fingerprint(), items: rest[:n],
			own: true, earlier: rest[n-1].Seq <= g.restartedAfter, anchors: true,
		})
		rest = rest[n:]
	}
	return all
}

// LastLook is an audit of what a compaction is about to delete, which the final audit could no longer reach.
type LastLook struct {
	audit
	findings []func()
}

// LookBelow begins one for a group whose auditor holds all of it up to that checkpoint.
func (d *debts) LookBelow(g int, checkpoint uint64) *LastLook {
	l := &LastLook{audit: audit{debts: d, sampleUntil: d.Now() + fetchFor, spent: map[int]int{}, group: g, end: g + 1, below: checkpoint}}
	l.report = func(whole bool, emit func()) {
		if whole {
			l.findings = append(l.findings, emit)
		} else {
			emit()
		}
	}
	return l
}

// crowds notes a frame that an audit has fetched. Under load it takes a place in the reader's queue that a beat may need.
func (d *debts) crowds(reader, size int) {
	if !d.auditing {
		d.Ledger.Fetched(reader, size, d.lookedAt)
	}
}

// Over goes on with the audit, and reports whether it has ended.
func (l *LastLook) Over() bool {
	l.advance()
	return l.group == l.end
}

// Stop gives up an audit that has not ended.
func (l *LastLook) Stop() { l.group, l.fetching = l.end, nil }

// Credit reports what was found whole. That is for a compaction that was carried out, since the final audit counts the rest.
func (l *LastLook) Credit() {
	for _, emit := range l.findings {
		emit()
	}
}

// Holds asks whether the relay holds exactly those envelopes of a group from lower up to upper, exclusive.
// It calls done with the answer, unless the connection ends first.
func Holds(d *device.Device, g int, lower, upper uint64, items wire.Items, done func(bool)) {
	var q question
	q.add(lower, wire.Range{Upper: upper, Mode: wire.Fingerprinted, Fingerprint: items.Between(lower, upper).Fingerprint()})
	d.Ask(g, q.ranges(), func(answer []wire.Range) {
		if answer != nil {
			done(wire.Settled(answer))
		}
	})
}
