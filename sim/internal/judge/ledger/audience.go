package ledger

import (
	"time"

	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/protocol/wire"
)

// This file knows who is listening in each group, and so to whom a frame is owed that is not stored.

// disorder is how much older one frame's time of arrival may be than that of a frame which was read before it.
const disorder = time.Second

// tuning is a subscription that took effect at that time.
type tuning struct {
	observe.Listening
	at time.Duration
}

func (l *Ledger) followAudience() {
	for g := range l.Groups.Len() {
		l.deaf = append(l.deaf, l.Groups.Readers(g).Clone())
		l.deaf[g].Narrow(l.Layout.Held())
	}
	observe.On(l.Stream, func(o observe.Connected) {
		r := &l.readers[o.Device]
		r.version, r.connectedAt, r.arrivedAt = o.Version, l.clock.Now, min(r.arrivedAt, l.clock.Now)
		if o.Version < wire.MaxVersion {
			l.older.Add(o.Device)
		}
	})
	observe.On(l.Stream, func(o observe.Ready) { l.readers[o.Device].expected = true })
	observe.On(l.Stream, func(o observe.Listening) {
		if l.deaf[o.Group].Remove(o.Device) && !l.Layout.Whole() {
			l.tunedIn = append(l.tunedIn, tuning{o, l.clock.Now})
		}
	})
	observe.On(l.Stream, func(observe.Tick) {
		for len(l.tunedIn) > 0 && l.tunedIn[0].at < min(l.Feed.Through(), l.clock.Now)-disorder {
			l.tunedIn = l.tunedIn[1:]
		}
	})
	observe.Last(l.Stream, func(o observe.Closed) {
		l.readers[o.Device].connectedAt = clock.Never
		for _, g := range l.Groups.Of(o.Device) {
			l.deaf[g].Add(o.Device)
		}
	})
}

// Listening reports whether a member's subscription to a group is known to be in effect.
func (l *Ledger) Listening(device, g int) bool { return !l.deaf[g].Has(device) }

// Colleagues are the members of a group apart from one device.
func (l *Ledger) Colleagues(g, device int) members.Set {
	others := l.Groups.Readers(g).Clone()
	others.Remove(device)
	return others
}

// Audience says to whom a frame is owed that has been sent to a group, if it needs that protocol version, and who else may get it.
// A member that the relay has disconnected is still owed it. One that has yet to arrive, or that is away for a cause of its own, is not,
// and its return is timed instead.
func (l *Ledger) Audience(e *Entry, version uint16) (owed, spare members.Set) {
	g := e.Group
	owed = l.Colleagues(g, e.Sender)
	// The news of another shard's frame may come after a member has begun to listen.
	for i := len(l.tunedIn) - 1; i >= 0 && l.tunedIn[i].at > e.SentAt-disorder && !l.Layout.Holds(e.Sender); i-- {
		if t := l.tunedIn[i]; t.Group == g && t.at > e.SentAt && owed.Remove(t.Device) {
			spare.Add(t.Device)
		}
	}
	for member := range l.deaf[g].All {
		// The clock may stand at the date of an older frame, and so before a fault that has begun.
		away := l.Probing || !l.readers[member].expected || l.Excuses.Hindered(member, e.SentAt, clock.Never) != excuse.None
		if away && owed.Remove(member) {
			spare.Add(member)
		}
	}
	for member := range l.older.All {
		if l.readers[member].version < version {
			owed.Remove(member)
			spare.Remove(member)
		}
	}
	return owed, spare
}
