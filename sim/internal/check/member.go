package check

import (
	"fmt"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/wire"
)

// recovery is how long after its last stale frame a device counts as healthy again.
const recovery = time.Second

// Role says what a member's figures are good for.
type Role uint8

// The roles.
const (
	Ordinary   Role = iota // counts towards latency and the share of beats delivered
	Instrument             // part of a rig: its traffic is not typical
	Bystander              // the healthy reader in a stalled probe's group
)

// Member is the record of one device. The device reports to it whatever it sends and receives.
type Member struct {
	ledger *Ledger
	index  int
	subs   []subscription // by group; nil if the member only sends
	heard  []window       // by sender

	role        Role
	open        bool
	version     uint16
	impairments int32
	// healthyFrom is when frames to and from this member began to count as the relay's doing alone.
	healthyFrom, healedAt time.Duration
	openedAt, lastFrameAt time.Duration
	newestSent            time.Duration // when the newest frame that has arrived was sent

	outgoing
	label string
	watch *Watch
}

// Cast gives a rig's member its role and its name in reports.
func (m *Member) Cast(role Role, label string) { m.role, m.label = role, label }

// Name is how reports call the device.
func (m *Member) Name() string {
	if m.label != "" {
		return m.ledger.name + "/" + m.label
	}
	return fmt.Sprintf("%s/d%d", m.ledger.name, m.index)
}

// Impair marks the start of a fault that the run injected. Each call needs a Heal.
func (m *Member) Impair() {
	if m.healthyAt(m.ledger.clock.Now) {
		m.settleOvertaken()
	}
	m.impairments++
	m.healthyFrom = clock.Never
}

// Heal marks the end of a fault.
func (m *Member) Heal() {
	if m.impairments--; m.impairments == 0 {
		m.healedAt = m.ledger.clock.Now
		m.recover()
	}
}

// recover starts the member's return to health, if no fault is on and it is connected.
func (m *Member) recover() {
	if m.impairments == 0 && m.open {
		m.healthyFrom = m.ledger.clock.Now + recovery
	}
}

// RelayFault marks the start of a fault in the relay or its database. It needs a Heal.
func (m *Member) RelayFault() {
	m.Impair()
	if m.watch != nil {
		m.watch.spoiled = "a fault was injected into the relay meanwhile"
	}
}

func (m *Member) healthyAt(t time.Duration) bool { return t >= m.healthyFrom }

// arrived notes a beat or an envelope that was sent at that time.
func (m *Member) arrived(sentAt time.Duration) {
	m.lastFrameAt, m.newestSent = m.ledger.clock.Now, max(m.newestSent, sentAt)
	if sentAt < m.healedAt {
		m.recover() // still working through what piled up
	}
}

// phase says where a latency between two members belongs, if anywhere.
func phase(sender, reader *Member, due time.Duration, then tally.Phase) (tally.Phase, bool) {
	healthy := sender.healthyAt(due) && reader.healthyAt(due)
	switch {
	case sender.role != Ordinary || reader.role != Ordinary:
		return tally.BesideProbe, healthy && reader.role == Bystander && sender != reader
	case !healthy:
		return tally.Impaired, true
	}
	return then, true
}

// Connected reports a finished handshake.
func (m *Member) Connected(version uint16) {
	m.open, m.version, m.openedAt = true, version, m.ledger.clock.Now
	if m.healthyFrom > m.openedAt {
		m.recover()
	}
}

// Disconnected reports the end of a connection, which either the device or the relay ended.
func (m *Member) Disconnected(byRelay bool) {
	l := m.ledger
	if !m.healthyAt(l.clock.Now) {
		m.healthyFrom = clock.Never // the way back is part of the fault
	} else if byRelay && m.role == Ordinary {
		l.tally.Count(results.UnexpectedDisconnects, 1)
	}
	m.watch.disconnected(byRelay)
	m.endConnection(false)
	m.excuseBeats()
	m.forgetSubscriptions()
	m.open = false
}

// endConnection decides what was waiting for more frames on this connection.
func (m *Member) endConnection(flushed bool) {
	for g := range m.subs {
		m.judgeHoles(g)
		m.judgeNotices(g)
	}
	if flushed && m.open {
		m.judgeRefusedAll()
	}
}

// Refused reports an error from the relay, and whether the device takes it to concern a beat.
func (m *Member) Refused(e wire.Error, ofBeat bool) {
	m.watch.refused(e)
	if ofBeat {
		m.beatRefused(e)
	}
}

// Malformed reports a frame that the protocol does not allow, which may have been anything.
func (m *Member) Malformed(why string) {
	m.ledger.tally.Count(results.MalformedFrames, 1)
	m.ledger.tally.Doubt("The relay sent a frame that the protocol does not allow: " + why + ".")
}

// LastFrame is when a beat, an envelope or a notice last arrived.
func (m *Member) LastFrame() time.Duration { return m.lastFrameAt }
