package check

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/wire"
)

const (
	// A beat that has not reached a healthy reader by beatHorizon counts as
	// missed. For one that is held up on purpose, the wait is longer than any stall of a probe.
	beatHorizon  = time.Minute
	stallHorizon = 6 * time.Minute
	// overtaken is how much newer a frame must be to show that an older beat from another sender is not coming.
	overtaken = 2 * time.Second
)

// Beat is the record of one beat. Beats travel in a workspace's first group.
type Beat struct {
	sender      *Member
	number      uint64
	ct          []byte
	due, sentAt time.Duration
	awaiting    memberSet
	reached     int
	phase       tally.Phase
	reachedAt   time.Duration // when the first reader had it
	orphan      bool          // its connection ended before anyone had it
	stray       bool          // sent to a group that is not the sender's

	read  bool // once for all readers, who then only compare bytes
	claim *presence.Claim
}

// Awaits reports whether a reader that should get the beat has not.
func (b *Beat) Awaits(m *Member) bool { return b.awaiting.has(m.index) }

// Reached is how many readers have it.
func (b *Beat) Reached() int { return b.reached }

// outgoing is a member's record as a sender of beats. Its counts are of the present connection.
type outgoing struct {
	unsettled  []*Beat // ascending by number
	newestBeat uint64
	// These two count refusals that no beat has been matched with. A refusal names no request.
	overBudget, turnedAway  int32
	beatsSent, refusedAsOff int32
	budget                  minuteCount
	unavailable             bool
}

// minuteCount is an upper bound on the events in any minute that ends now.
type minuteCount struct {
	since     time.Duration
	now, last int32
}

func (c *minuteCount) add(at time.Duration) {
	// The span is generous, because the relay's minute starts when a frame arrives and ours when it is sent.
	if at-c.since > 90*time.Second {
		*c = minuteCount{since: at, last: c.now}
	}
	c.now++
}

// RecentBeats is at least the number of beats that count against this connection's budget.
func (m *Member) RecentBeats() int { return int(m.budget.now + m.budget.last) }

// BeatSent reports a beat. deliverable is false for one that the relay is meant to refuse.
func (m *Member) BeatSent(number uint64, ct []byte, due time.Duration, deliverable bool) *Beat {
	l := m.ledger
	b := &Beat{sender: m, number: number, ct: ct, due: due, sentAt: l.clock.Now, phase: l.tally.Phase(due)}
	b.stray = !deliverable && len(ct) <= wire.MaxBeat
	for i := 0; deliverable && i < l.readers; i++ {
		if r := &l.members[i]; r != m && r.version >= wire.PresenceVersion && r.subs[0].liveAt <= b.sentAt {
			b.awaiting.add(i)
		}
	}
	l.beats, m.unsettled = append(l.beats, b), append(m.unsettled, b)
	l.tally.Count(results.BeatsSent, 1)
	m.newestBeat = number
	m.beatsSent++
	m.budget.add(b.sentAt)
	return b
}

func (m *Member) findBeat(number uint64) *Beat {
	i, found := slices.BinarySearchFunc(m.unsettled, number, func(b *Beat, n uint64) int { return cmp.Compare(b.number, n) })
	if !found {
		return nil
	}
	return m.unsettled[i]
}

// BeatReceived reports a LIVE frame. If a colleague sent it so, it returns which, and the claim unless that fails to verify.
func (m *Member) BeatReceived(f wire.Live) (sender int, claim *presence.Claim, authentic bool) {
	l := m.ledger
	l.tally.BeatsDelivered++
	m.watch.heard()
	label, ok := presence.ReadLabel(f.CT)
	if !ok || label.Envelope || label.Member >= len(l.members) || f.Group != l.keys.Groups[0] || f.Epoch != 0 {
		m.strangeBeat(f)
		return 0, nil, false
	}
	from := &l.members[label.Member]
	b := from.findBeat(label.Number)
	if b == nil || !bytes.Equal(b.ct, f.CT) {
		if _, sealed := l.keys.Open(0, f.CT); !sealed {
			m.strangeBeat(f)
			return 0, nil, false
		}
		b = &Beat{sender: from, number: label.Number, ct: f.CT, sentAt: -1} // settled long ago
	}
	awaited := b.awaiting.remove(m.index)
	if !m.judgeBeat(b, awaited) {
		return 0, nil, false
	}
	if b.reached++; b.reached == 1 {
		b.reachedAt = l.clock.Now
	}
	m.arrived(b.sentAt)
	m.fannedOut(0, from, "a beat", b.sentAt)
	if p, timed := phase(from, m, b.due, b.phase); awaited && timed {
		l.tally.Record(tally.Beat, p, l.clock.Now-b.due)
		if p == tally.Calm {
			l.calmBeatsDelivered++
		}
	}
	if !b.read {
		body, _ := l.keys.Open(0, b.ct)
		// An error is the sender's own doing: the seal shows that the relay changed nothing.
		b.claim, _ = l.keys.ReadClaim(from.index, body, l.clock.Millis())
		b.read = true
	}
	return from.index, b.claim, true
}

func (m *Member) beatRefused(e wire.Error) {
	m.ledger.tally.Count(results.BeatsRefused, 1)
	switch {
	case e.Is(wire.Unsupported):
		m.unavailable = true
		m.refusedAsOff++
	case e.Class == wire.ClassQuota && m.RecentBeats() > wire.PublishedBeatBudget:
		m.overBudget++
	case e.Class == wire.ClassQuota || e.Class == wire.ClassRetry:
		m.turnedAway++
	}
}

// passedOver reports whether a reader has had a frame so much newer that the beat, which others got, is not coming.
func (b *Beat) passedOver(reader *Member) bool {
	return b.reached > 0 && b.reachedAt+overtaken < reader.newestSent
}

// settleOvertaken counts the beats to and from a member that are already known to be missed,
// before a fault that begins now can be taken for their cause.
func (m *Member) settleOvertaken() {
	count := func(b *Beat, reader *Member) {
		if b.passedOver(reader) && b.awaiting.remove(reader.index) {
			reader.missedBeat(b, true)
		}
	}
	for _, b := range m.ledger.beats {
		count(b, m)
	}
	for _, b := range m.unsettled {
		for i := range b.awaiting.all {
			count(b, &m.ledger.members[i])
		}
	}
}

// excuseBeats ends what a lost connection leaves undecidable.
func (m *Member) excuseBeats() {
	for _, b := range m.ledger.beats {
		if b.awaiting.remove(m.index) && b.passedOver(m) {
			m.missedBeat(b, true)
		}
	}
	for _, b := range m.unsettled {
		b.orphan = true
	}
	m.beatsSent, m.refusedAsOff, m.overBudget, m.turnedAway, m.budget = 0, 0, 0, 0, minuteCount{}
}

func (l *Ledger) sweepBeats(flushed bool) {
	before := len(l.beats)
	l.beats = slices.DeleteFunc(l.beats, func(b *Beat) bool {
		if b.awaiting.size > 0 && !flushed && !l.givenUp(b) {
			return false
		}
		l.settle(b)
		return true
	})
	for i := 0; i < len(l.members) && len(l.beats) < before; i++ {
		m := &l.members[i]
		m.unsettled = slices.DeleteFunc(m.unsettled, func(b *Beat) bool { return b.ct == nil })
	}
}

func (l *Ledger) givenUp(b *Beat) bool {
	now := l.clock.Now
	if age := now - b.sentAt; age < beatHorizon || age > stallHorizon {
		return age > stallHorizon
	}
	for i := range b.awaiting.all {
		if r := &l.members[i]; r.watch != nil || !r.healthyAt(now) {
			return false
		}
	}
	return b.reached > 0 || b.orphan || b.sender.healthyAt(now)
}

// settle counts the readers that a beat never reached.
func (l *Ledger) settle(b *Beat) {
	from, shed := b.sender, true
	b.ct = nil
	switch {
	case b.reached > 0 || b.awaiting.size == 0:
	case b.orphan || from.unavailable:
		return
	case from.overBudget > 0:
		from.overBudget--
		return
	case from.turnedAway > 0:
		from.turnedAway--
		shed = false
	}
	for i := range b.awaiting.all {
		l.members[i].missedBeat(b, shed)
	}
}

// abandonBeats ends the beats of a run that could not wait for them.
func (l *Ledger) abandonBeats() {
	for _, b := range l.beats {
		if b.awaiting.size > 0 && b.phase == tally.Calm && b.sender.role == Ordinary && !b.sender.unavailable {
			l.doubt(results.BeatsReachReaders, "some beats were still on their way when the run ended")
			return
		}
	}
}
