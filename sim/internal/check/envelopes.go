package check

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/wire"
)

// Envelope is the record of one envelope, kept until it is acknowledged and every reader has it.
type Envelope struct {
	author *Member
	group  int
	hash   wire.ID
	ct     []byte // kept while it is quicker to compare than to hash
	seq    uint64 // 0 until the relay names one
	// sentAt is the first transmission. Both it and ackAt are clock.Never until they happen.
	due, sentAt, ackAt time.Duration
	awaiting           memberSet
	phase              tally.Phase
}

// Acked reports whether the author has had an ack.
func (e *Envelope) Acked() bool { return e.ackAt != clock.Never }

// Seq is the number that the relay gave it, or 0.
func (e *Envelope) Seq() uint64 { return e.seq }

// Awaits reports whether a reader has yet to get it.
func (e *Envelope) Awaits(m *Member) bool { return e.awaiting.has(m.index) }

func (e *Envelope) String() string {
	if e.seq == 0 {
		return "envelope " + e.hash.Short()
	}
	return fmt.Sprintf("envelope %s (seq %d)", e.hash.Short(), e.seq)
}

func (e *Envelope) story() []step {
	var steps []step
	if e.sentAt != clock.Never {
		steps = append(steps, step{e.sentAt, e.author, "SEND " + e.String()})
	}
	if e.Acked() {
		steps = append(steps, step{e.ackAt, e.author, "SEND_ACK for it"})
	}
	return steps
}

// Wrote reports an envelope that has entered the member's outbox.
func (m *Member) Wrote(g int, w wire.Envelope, due time.Duration) *Envelope {
	l := m.ledger
	e := &Envelope{author: m, group: g, hash: w.Hash, ct: w.CT, due: due, sentAt: clock.Never, ackAt: clock.Never, phase: l.tally.Phase(due)}
	for i := range l.readers {
		if i != m.index {
			e.awaiting.add(i)
		}
	}
	l.envelopes[e.hash] = e
	return e
}

// Sent reports a transmission, the first or a later one.
func (m *Member) Sent(e *Envelope) {
	if e.sentAt != clock.Never {
		m.ledger.tally.Count(results.EnvelopesResent, 1)
		return
	}
	e.sentAt = m.ledger.clock.Now
	m.ledger.tally.Count(results.EnvelopesSent, 1)
}

// Acked reports the first ack for an envelope.
func (m *Member) Acked(e *Envelope, seq uint64) {
	l := m.ledger
	e.ackAt = l.clock.Now
	l.tally.Count(results.EnvelopesAcked, 1)
	l.tally.Outcome(e.due, true)
	m.numbered(e, seq)
	m.arrived(e.sentAt)
	if p, timed := phase(m, m, e.due, e.phase); timed {
		l.tally.Record(tally.Ack, p, e.ackAt-e.due)
	}
	for i := range e.awaiting.all {
		if s := &l.members[i].subs[e.group]; s.liveAt <= e.sentAt && s.toldAt < e.sentAt {
			s.owed = append(s.owed, e)
		}
	}
	l.retire(e)
}

// AckedAgain reports an ack for an envelope that has left the outbox, as a resend draws.
func (m *Member) AckedAgain(item wire.Item) {
	l := m.ledger
	if e := l.envelopes[item.Hash]; e != nil {
		m.numbered(e, item.Seq)
	} else if !allows(l.logs, item) {
		m.renumbered(0, item, "SEND_ACK for it")
	}
}

func (l *Ledger) retire(e *Envelope) {
	if e.Acked() && e.awaiting.size == 0 {
		delete(l.envelopes, e.hash)
		e.ct = nil
	}
}

// EnvelopeReceived reports a PUSH. It returns the group and the author if the envelope is one that a member wrote.
func (m *Member) EnvelopeReceived(w wire.Envelope) (g, author int, ok bool) {
	l := m.ledger
	g = l.keys.GroupIndex(w.Group)
	e := l.envelopes[w.Hash]
	label, _ := presence.ReadLabel(w.CT)
	if g < 0 || m.subs == nil || !l.intact(g, e, w, label) {
		m.strangeEnvelope(g, w, label)
		return 0, 0, false
	}
	m.lastFrameAt = l.clock.Now
	if e == nil {
		l.tally.Count(results.EnvelopesDuplicated, 1)
		if item := (wire.Item{Seq: w.Seq, Hash: w.Hash}); !allows(l.logs[g:g+1], item) {
			m.renumbered(g, item, "PUSH of it")
		}
		return g, label.Member, true
	}
	m.numbered(e, w.Seq)
	m.arrived(e.sentAt)
	if e.awaiting.remove(m.index) {
		m.delivered(e)
	} else if e.author != m {
		l.tally.Count(results.EnvelopesDuplicated, 1)
	}
	if !m.subs[g].catchingUp {
		m.fannedOut(g, e.author, "an envelope", e.sentAt)
	}
	return g, label.Member, true
}

func (l *Ledger) intact(g int, e *Envelope, w wire.Envelope, label presence.Label) bool {
	if e != nil && e.ct != nil {
		return e.group == g && w.V == 1 && w.Enc == 1 && w.Epoch == 0 && bytes.Equal(e.ct, w.CT)
	}
	_, sealed := l.keys.Open(g, w.CT)
	return sealed && label.Envelope && wire.NewEnvelope(w.Group, w.CT).Hash == w.Hash && w.V == 1 && w.Enc == 1 && w.Epoch == 0
}

func (m *Member) delivered(e *Envelope) {
	l := m.ledger
	l.tally.EnvelopesDelivered++
	l.envelopesDelivered++
	if m.unavailable || m.version < wire.PresenceVersion {
		l.deliveredWithoutPresence++
	}
	if p, timed := phase(e.author, m, e.due, e.phase); timed {
		l.tally.Record(tally.Delivery, p, l.clock.Now-e.due)
	}
	if m.subs[e.group].catchingUp {
		m.fetched(e)
	} else {
		m.forgiveHole(e)
	}
	l.retire(e)
}

// sweepEnvelopes lets go of the bodies that only absent readers still await, and seals the logs.
func (l *Ledger) sweepEnvelopes() {
	unnumbered := clock.Never
	for _, e := range l.envelopes {
		if e.ackAt < l.clock.Now-time.Second {
			e.ct = nil
		}
		if e.seq == 0 {
			unnumbered = min(unnumbered, e.sentAt)
		}
	}
	for g := range l.logs {
		l.logs[g].seal(unnumbered)
	}
}

// Undelivered reports whether a reader lacks an acknowledged envelope of that group.
func (l *Ledger) Undelivered(g int) bool {
	for _, e := range l.envelopes {
		if e.group == g && e.Acked() {
			return true
		}
	}
	return false
}

func (l *Ledger) closeEnvelopes(flushedAt time.Duration) {
	open := slices.SortedFunc(maps.Values(l.envelopes), func(a, b *Envelope) int {
		return cmp.Or(cmp.Compare(a.due, b.due), bytes.Compare(a.hash[:], b.hash[:]))
	})
	for _, e := range open {
		// What never came took at least as long as the run waited for it.
		waited := l.clock.Now - e.due
		if flushedAt != NotFlushed {
			waited = max(waited, latencyCeiling+time.Millisecond)
		}
		if !e.Acked() {
			l.tally.Count(results.EnvelopesUnacked, 1)
			l.tally.Outcome(e.due, false)
			if p, timed := phase(e.author, e.author, e.due, e.phase); timed {
				l.tally.Record(tally.Ack, p, waited)
			}
			continue
		}
		for i := range e.awaiting.all {
			reader := &l.members[i]
			if p, timed := phase(e.author, reader, e.due, e.phase); timed {
				l.tally.Record(tally.Delivery, p, waited)
			}
			reader.judgeUndelivered(e, e.ackAt <= flushedAt)
		}
	}
}

// Waiting reports the age of each unacknowledged envelope of a healthy author, in no order.
func (l *Ledger) Waiting(report func(time.Duration)) {
	for _, e := range l.envelopes {
		if p, timed := phase(e.author, e.author, e.due, e.phase); timed && p != tally.Impaired && !e.Acked() {
			report(l.clock.Now - e.due)
		}
	}
}
