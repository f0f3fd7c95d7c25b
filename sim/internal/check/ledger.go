// Package check judges a relay by what its clients saw.
//
// Devices report every frame to their workspace's Ledger, which keeps only what
// is still in flight and turns the rest into evidence. Each check has a file,
// named as users see it, that holds its rule and draws its verdict from that evidence.
package check

import (
	"cmp"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/wire"
)

// Ledger is the record of one workspace.
type Ledger struct {
	// PresenceOff says that the relay is known to have been started with presence off.
	PresenceOff bool

	name    string
	tally   *tally.Tally
	clock   *clock.Clock
	keys    *presence.Keyring
	members []Member
	readers int   // members below this index subscribe; the rest only send
	logs    []log // by group

	beats     []*Beat // unsettled, oldest first
	envelopes map[wire.ID]*Envelope
	// These are evidence too frequent to add to the tally one by one.
	beatsVerified, calmBeatsDelivered, envelopesDelivered, deliveredWithoutPresence int64
}

// NewLedger starts the record of a workspace whose first readers members subscribe,
// and whose groups already hold history envelopes.
func NewLedger(name string, t *tally.Tally, keys *presence.Keyring, readers, history int) *Ledger {
	l := &Ledger{
		name: name, tally: t, clock: t.Clock, keys: keys, readers: readers,
		members: make([]Member, len(keys.Members)), logs: make([]log, len(keys.Groups)), envelopes: map[wire.ID]*Envelope{},
	}
	for g := range l.logs {
		l.logs[g].from = uint64(history) + 1
	}
	subs, heard := make([]subscription, readers*len(l.logs)), make([]window, readers*len(l.members))
	for i := range l.members {
		m := &l.members[i]
		m.ledger, m.index = l, i
		if i < readers {
			m.subs, subs = subs[:len(l.logs)], subs[len(l.logs):]
			m.heard, heard = heard[:len(l.members)], heard[len(l.members):]
			m.forgetSubscriptions()
		}
	}
	return l
}

// Member returns the record of one device.
func (l *Ledger) Member(i int) *Member { return &l.members[i] }

// Sweep settles what has been in flight for too long. Call it every second or so.
func (l *Ledger) Sweep() {
	l.sweepBeats(false)
	l.sweepEnvelopes()
}

// Report moves routine evidence to the tally.
func (l *Ledger) Report() {
	l.seen(results.PresenceIsAuthentic, seenBeats, l.beatsVerified)
	l.seen(results.BeatsReachReaders, seenReached, l.calmBeatsDelivered)
	l.seen(results.NoSilentLoss, seenDeliveries, l.envelopesDelivered)
	l.seen(results.UnavailableIsApart, seenDeliveries, l.deliveredWithoutPresence)
	l.beatsVerified, l.calmBeatsDelivered, l.envelopesDelivered, l.deliveredWithoutPresence = 0, 0, 0, 0
}

// InFlight reports whether any frame has yet to reach someone who expects it.
func (l *Ledger) InFlight() bool {
	l.Sweep()
	return len(l.beats) > 0 || len(l.envelopes) > 0
}

// NotFlushed is the argument to Close for a run that could not wait for the relay.
const NotFlushed = time.Duration(-1)

// Close ends the record. Every device has had an answer to a request made at
// flushedAt, so what the relay had handled by then and has not arrived never will.
// Whatever else is missing is in doubt, and is not held against the relay.
func (l *Ledger) Close(flushedAt time.Duration) {
	flushed := flushedAt != NotFlushed
	if flushed {
		l.sweepBeats(true)
	} else {
		l.abandonBeats()
	}
	for i := range l.members {
		l.members[i].endConnection(flushed)
	}
	l.closeEnvelopes(flushedAt)
	l.Report()
}

func (l *Ledger) seen(check results.CheckName, what string, n int64) {
	if n > 0 {
		l.tally.Add(check, results.Evidence{Seen: map[string]int64{what: n}})
	}
}

func (l *Ledger) doubt(check results.CheckName, why string) {
	l.tally.Add(check, results.Evidence{Doubts: []string{why}})
}

func (l *Ledger) note(check results.CheckName, what string) {
	l.tally.Add(check, results.Evidence{Notes: []string{what}})
}

// step is a results.Step before its time and device are put into words.
type step struct {
	at   time.Duration
	who  *Member
	what string
}

func (m *Member) witness(g int, what string, steps []step) []results.Witness {
	l := m.ledger
	w := results.Witness{What: what, Device: m.Name(), Group: l.keys.Groups[g].Short(), At: l.tally.Seconds(l.clock.Now)}
	for _, s := range steps {
		w.Frames = append(w.Frames, results.Step{At: l.tally.Seconds(s.at), Device: s.who.Name(), What: s.what})
	}
	slices.SortStableFunc(w.Frames, func(a, b results.Step) int { return cmp.Compare(a.At, b.At) })
	return []results.Witness{w}
}

// violated records that the relay broke a rule against this member, in group g.
func (m *Member) violated(check results.CheckName, g int, what string, steps ...step) {
	m.ledger.tally.Add(check, results.Evidence{Violations: 1, Witnesses: m.witness(g, what, steps)})
}
