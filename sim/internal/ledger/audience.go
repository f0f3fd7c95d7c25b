package ledger

import (
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/excuse"
	"wealdsim/sim/internal/members"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/wire"
)

// This file knows who is listening in each group, and so to whom a frame is owed that is not stored.

func (l *Ledger) followAudience() {
	for g := range l.Groups.Len() {
		l.deaf = append(l.deaf, l.Groups.Readers(g).Clone())
	}
	observe.On(l.Stream, func(o observe.Connected) {
		l.readers[o.Device].version, l.readers[o.Device].connectedAt = o.Version, l.clock.Now
		if o.Version < wire.MaxVersion {
			l.older.Add(o.Device)
		}
	})
	observe.On(l.Stream, func(o observe.Listening) { l.deaf[o.Group].Remove(o.Device) })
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

// Audience says to whom a frame is owed that a device sends to a group now, if it needs that protocol version, and who else may get it.
// It is owed to a member that the relay has put out. It is not to one that is away by the run's doing, whose return is timed instead.
func (l *Ledger) Audience(g, sender int, version uint16) (owed, spare members.Set) {
	owed = l.Colleagues(g, sender)
	for member := range l.deaf[g].All {
		away := l.Probing || l.readers[member].version == 0 || l.Excuses.Hindered(member, l.clock.Now, l.clock.Now) != excuse.None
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
