package check

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
)

// subscription is one reader's state in one group on its present connection.
type subscription struct {
	askedAt time.Duration // the first SUB
	liveAt  time.Duration // from here the relay is sure to fan out to it
	toldAt  time.Duration // the newest notice
	// catchingUp is set while a PUSH may be backfill or reconciliation rather than fan-out.
	catchingUp bool
	// owed holds, in the order of their acks, envelopes that fan-out must bring or a notice must excuse.
	owed []*Envelope
	*trouble
}

// trouble is the part of a subscription that a reader which keeps up never needs.
type trouble struct {
	holes     []hole
	unmatched []time.Duration // notices that no miss accounts for yet
	misses    int             // that no notice has used yet
	missedAt  time.Duration
}

func (s *subscription) troubled() *trouble {
	if s.trouble == nil {
		s.trouble = &trouble{}
	}
	return s.trouble
}

func (m *Member) forgetSubscriptions() {
	for g := range m.subs {
		m.subs[g] = subscription{askedAt: clock.Never, liveAt: clock.Never, toldAt: -1}
	}
}

// Subscribing reports a SUB.
func (m *Member) Subscribing(g int) { m.subs[g].askedAt = min(m.subs[g].askedAt, m.ledger.clock.Now) }

// CatchingUp reports that backfill or reconciliation may push from now on.
func (m *Member) CatchingUp(g int) { m.subs[g].catchingUp = true }

// Live reports an answer that proves the subscription is in effect. SUB_ACK
// alone does not, as the relay queues it just before it subscribes.
func (m *Member) Live(g int) { m.subs[g].liveAt = min(m.subs[g].liveAt, m.ledger.clock.Now) }

// CaughtUp reports that reconciliation has nothing more to fetch.
func (m *Member) CaughtUp(g int) {
	m.subs[g].catchingUp = false
	m.judgeNotices(g)
}

// Notice reports a downgrade notice.
func (m *Member) Notice(g int) {
	l := m.ledger
	l.tally.Count(results.Downgrades, 1)
	m.watch.noticed()
	if m.subs == nil {
		m.violated(results.SheddingNoDowngrade, g, "a device that never subscribed was downgraded", step{l.clock.Now, m, "downgrade notice"})
		return
	}
	m.judgeTelling(g)
	m.matchNotice(g)
	s := &m.subs[g]
	s.owed, s.toldAt, m.lastFrameAt = nil, l.clock.Now, l.clock.Now
}

// fannedOut notes a frame of that group which came by fan-out, and finds the envelopes that it overtook.
func (m *Member) fannedOut(g int, sender *Member, what string, sentAt time.Duration) {
	s := &m.subs[g]
	for ; len(s.owed) > 0; s.owed = s.owed[1:] {
		e := s.owed[0]
		if e.awaiting.has(m.index) {
			if e.ackAt >= sentAt {
				break
			}
			m.foundHole(g, hole{e, sender, what, sentAt, m.ledger.clock.Now})
		}
		s.owed[0] = nil
	}
	if s.trouble != nil && sentAt > s.missedAt+missLife {
		s.misses = 0
	}
}
