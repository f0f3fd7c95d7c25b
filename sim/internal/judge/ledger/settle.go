package ledger

import (
	"cmp"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
)

// This file ends the debts whose frames did not come.

// Waited is how long a frame has had to reach a reader, with nothing of the run's own in its way.
func (a *Account) Waited(e *Entry, reader int) time.Duration {
	x := a.ledger.Excuses
	since := max(e.SentAt, e.reachedAt, x.Drained(reader), a.from(e, reader))
	if !e.reached {
		since = max(since, x.Drained(e.Sender), x.RationedUntil(e.Sender))
	}
	if !e.reached && a.Life == Sheddable {
		since = max(since, min(a.ledger.readers[e.Sender].occupiedUntil, a.ledger.clock.Now))
	}
	return a.ledger.clock.Now - since
}

// Occupy notes that a device's long request has begun, or has ended. A relay may read nothing more from the device meanwhile,
// so what it sends then is late, and not lost, however long that takes.
func (l *Ledger) Occupy(device int, begun bool) {
	if r := &l.readers[device]; begun {
		r.occupiedUntil = clock.Never
	} else {
		r.occupiedUntil = min(r.occupiedUntil, l.clock.Now)
	}
}

// Overdue reports whether a frame has had all the time to reach a reader that any relay may take.
func (a *Account) Overdue(e *Entry, reader int) bool {
	return a.Waited(e, reader) >= max(policy.Patience, a.Limit.D())
}

// Expired is Overdue for a frame that the relay is known to have taken. It stays true once a fault has begun.
func (a *Account) Expired(e *Entry, reader int) bool {
	return a.ledger.clock.Now > a.ledger.Excuses.Deadline(e.Sender, reader, max(e.SentAt, e.reachedAt), max(policy.Patience, a.Limit.D()))
}

// chance is how much longer a frame that has not come could be waited for.
type chance uint8

const (
	open    chance = iota // the connection and the run go on
	last                  // one of them ends now, or a fault of the relay begins
	flushed               // the run ends, and the relay has answered two later requests from every device
)

// lost reports whether a frame that is owed to a reader is not coming. Nothing else decides that.
//
// A frame that a relay may shed shows that it is lost by being refused, or by being overtaken. Any other is lost only if it is overdue
// after a flush. While there is still a chance the ledger waits, since a late frame is a lesser fault than a lost one.
// If the loss would be released anyway, nothing rides on it, so the first sign is enough.
func (a *Account) lost(e *Entry, reader int, c chance) bool {
	released, margin := a.cause(e, reader, a.ledger.clock.Now) != excuse.None, policy.Reordering
	if released {
		margin = 0
	}
	shown := a.refused(e) || (!e.reached && e.Excuse != excuse.None) || a.overtaken(e, reader, margin)
	switch c {
	case open:
		return (shown && ((released && e.reached) || a.Overdue(e, reader))) || a.Waited(e, reader) > a.Limit.D()+policy.Horizon
	case flushed:
		return shown || released || a.Overdue(e, reader)
	}
	return shown
}

// overtaken reports whether a frame of its kind that was sent at least that much later has reached the reader ahead of a sheddable one.
func (a *Account) overtaken(e *Entry, reader int, by time.Duration) bool {
	switch {
	case a.Life != Sheddable:
		return false
	case !e.reached:
		return a.superseded(e, by) && e.SentAt+by < a.newestHad[reader]
	}
	return e.reachedAt+by < a.newestHad[reader]
}

// superseded reports whether a frame that the same device sent at least that much later has reached anyone. If so, the relay has received this one too.
func (a *Account) superseded(e *Entry, by time.Duration) bool {
	return a.Life == Sheddable && e.SentAt+by < a.newestHeard[e.Sender]
}

// refused reports whether the relay has said that it will not forward a sheddable frame, and has not.
func (a *Account) refused(e *Entry) bool {
	return a.Life == Sheddable && !e.reached && e.Refusal.Class != ""
}

// cause returns the excuse that would release a frame which was lost by that time, or excuse.None. It changes nothing.
func (a *Account) cause(e *Entry, reader int, by time.Duration) results.Excuse {
	l := a.ledger
	switch {
	case !e.reached && e.Excuse != excuse.None:
		return e.Excuse
	case a.Life != Sheddable:
		return excuse.None
	}
	by = min(by, a.deadline(e, reader))
	if reason := cmp.Or(l.Excuses.RelayBroken(reader, e.SentAt, by), l.Excuses.RelayBroken(e.Sender, e.SentAt, by)); reason != excuse.None {
		return reason
	}
	if e.reached {
		by = min(by, e.reachedAt+policy.FanOut)
	}
	if !a.refused(e) && l.CouldBeFull(reader, e.SentAt, by) {
		return results.FullQueue
	}
	return excuse.None
}

// miss ends a debt whose frame has not come. It is released if cause finds an excuse by that time, or else if last is one. Otherwise it is broken.
func (a *Account) miss(e *Entry, reader int, why Cause, by time.Duration, last results.Excuse) {
	if !e.reached && a.Unheard != nil && (why == Lost || why == Slow) {
		a.Unheard(e)
	}
	a.end(Missed{Entry: e, Reader: reader, Cause: why, Excuse: cmp.Or(a.cause(e, reader, by), last)})
}

// settle ends a debt that can be waited for no longer. One that is neither lost nor past its deadline ends for that cause, and with that excuse.
func (a *Account) settle(e *Entry, reader int, c chance, now time.Duration, otherwise Cause, reason results.Excuse) {
	switch {
	case a.lost(e, reader, c):
		a.miss(e, reader, Lost, now, excuse.None)
	case now > a.deadline(e, reader) && (!a.ledger.Probing || otherwise == Undecided):
		a.miss(e, reader, Slow, now, excuse.None)
	default:
		a.miss(e, reader, otherwise, now, reason)
	}
}

// closed ends what was owed to a connection. Its end releases only the frames that could still have been on their way.
func (l *Ledger) closed(o observe.Closed) {
	reason := l.Excuses.Covers(o)
	if reason != excuse.None {
		l.readers[o.Device].expected = false
	}
	l.cutOff(o.Device, reason, l.clock.Now)
	l.tellHungUp(hungUp{o.Device, reason})
}

func (l *Ledger) cutOff(device int, reason results.Excuse, now time.Duration) {
	for _, a := range l.accounts {
		for i := 0; i < len(a.open) && a.Life != Durable; i++ {
			switch e := a.open[i]; {
			case e.awaiting.Has(device):
				a.settle(e, device, last, now, Cut, reason)
			case e.Sender == device && !e.reached && !a.refused(e) && !a.superseded(e, policy.Reordering) && now <= a.deadline(e, device):
				e.Excuse = cmp.Or(e.Excuse, reason)
			}
		}
		a.trim()
	}
}

// depart ends all that is owed to a device which is being removed.
func (l *Ledger) depart(o observe.Departed) {
	l.departed.Add(o.Device)
	for _, a := range l.accounts {
		for _, e := range a.open {
			if e.awaiting.Has(o.Device) {
				a.settle(e, o.Device, last, l.clock.Now, Cut, results.Removed)
			}
			e.spare.Remove(o.Device)
		}
	}
}

// trim lets go of the answers at the head of the list that have come, so that a wave of connections walks only those that have not.
func (a *Account) trim() {
	for a.Life == Answer && len(a.open) > 0 && a.open[0].awaiting.Len() == 0 {
		a.open[0], a.open = nil, a.open[1:]
	}
}

// faultBegan ends the debts that are already known to be lost, so that a fault of the relay cannot release them.
func (l *Ledger) faultBegan(o observe.FaultBegan) {
	for _, a := range l.accounts {
		for i := 0; i < len(a.open) && o.OfRelay && a.Life == Sheddable; i++ {
			if e := a.open[i]; e.awaiting.Has(o.Device) && a.lost(e, o.Device, last) {
				a.miss(e, o.Device, Lost, l.clock.Now, excuse.None)
			}
		}
	}
}

// sweep ends the sheddable debts that have had their time, and lets go of the entries that are done with.
func (l *Ledger) sweep() {
	for _, a := range l.accounts {
		if a.Life != Sheddable {
			a.open = slices.DeleteFunc(a.open, func(e *Entry) bool { return e.awaiting.Len() == 0 })
			continue
		}
		a.open = slices.DeleteFunc(a.open, a.rests)
		var forgotten []*Entry
		a.resting = slices.DeleteFunc(a.resting, func(e *Entry) bool {
			if e.forgotten = !a.mayArrive(e); e.forgotten {
				forgotten = append(forgotten, e)
			}
			return e.forgotten
		})
		for _, e := range forgotten {
			if !e.unlabelled {
				l.unlabel(e)
			}
		}
	}
}

// rests ends the debts of a sheddable entry that are now known to be lost. If none is left, it moves the entry to resting and returns true.
func (a *Account) rests(e *Entry) bool {
	now := a.ledger.clock.Now
	age := now - e.SentAt
	for reader := range e.awaiting.All {
		if age < policy.Reordering {
			break
		}
		if a.lost(e, reader, open) {
			a.miss(e, reader, Lost, now, excuse.None)
		}
	}
	if e.awaiting.Len() > 0 || (!e.reached && age <= policy.Patience) {
		return false
	}
	if !e.reached && a.Unheard != nil {
		a.Unheard(e)
	}
	e.CT, a.resting = nil, append(a.resting, e)
	return true
}

// mayArrive reports whether a frame that is owed to nobody could yet reach a device for the first time.
func (a *Account) mayArrive(e *Entry) bool {
	if e.spare.Len() > 0 && a.ledger.clock.Now-max(e.SentAt, e.reachedAt) < a.Limit.D()+policy.Horizon {
		return true
	}
	for reader := range e.spare.All {
		if !a.kept(e, reader) && a.Waited(e, reader) < policy.Horizon && a.ledger.clock.Now-e.SentAt < policy.Remembered {
			return true
		}
	}
	return false
}

// Missing reports whether some frame has yet to reach a device, and whether any such frame is worth waiting for.
func (l *Ledger) Missing() (some, awaited bool) {
	for _, a := range l.accounts {
		for _, e := range a.open {
			if a.refused(e) {
				continue
			}
			some = some || e.awaiting.Len() > 0 || (!e.reached && a.Life == Sheddable)
			for reader := range e.awaiting.All {
				if !a.Overdue(e, reader) && (a.cause(e, reader, l.clock.Now) == excuse.None || !a.lost(e, reader, last)) {
					return true, true
				}
			}
		}
	}
	return some, false
}

// settleAll ends every debt. wasFlushed says that the relay has answered two later requests from every device.
func (l *Ledger) settleAll(wasFlushed bool) {
	now, c := l.clock.Now, last
	if wasFlushed {
		c = flushed
	}
	for _, a := range l.accounts {
		for _, e := range a.open {
			for reader := range e.awaiting.All {
				if a.Life == Durable && a.from(e, reader) <= now {
					a.record(e, reader, now-a.from(e, reader)) // it took at least as long as the run waited for it
				}
				a.settle(e, reader, c, now, Undecided, results.RunEnded)
			}
		}
		a.open = nil
	}
}
