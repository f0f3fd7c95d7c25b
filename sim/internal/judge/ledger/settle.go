package ledger

import (
	"cmp"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
)

// This file ends the debts whose frames did not come.

// Waited is how long a frame has had to reach a reader, with nothing of the run's own in its way.
func (a *Account) Waited(e *Entry, reader int) time.Duration {
	x := a.ledger.Excuses
	since := max(e.SentAt, e.reachedAt, x.Drained(reader))
	if !e.reached {
		since = max(since, x.Drained(e.Sender), x.RationedUntil(e.Sender))
	}
	return a.ledger.clock.Now - since
}

// Overdue reports whether a frame has had all the time to reach a reader that any relay may take.
func (a *Account) Overdue(e *Entry, reader int) bool {
	return a.Waited(e, reader) >= max(policy.Patience, a.Limit.D())
}

// Expired is Overdue for a frame that the relay is known to have taken. It stays true once a fault has begun.
func (a *Account) Expired(e *Entry, reader int) bool {
	return a.ledger.clock.Now > a.ledger.Excuses.Deadline(e.Sender, reader, max(e.SentAt, e.reachedAt), max(policy.Patience, a.Limit.D()))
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
	if reason := l.Excuses.RelayBroken(e.SentAt, by); reason != excuse.None {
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

// closed ends what was owed to a connection. Its end releases only the frames that could still have been on their way.
func (l *Ledger) closed(o observe.Closed) {
	reason := l.Excuses.Covers(o)
	l.cutOff(o.Device, reason, l.clock.Now)
	l.tellHungUp(hungUp{o.Device, reason})
}

func (l *Ledger) cutOff(device int, reason results.Excuse, now time.Duration) {
	for _, a := range l.accounts {
		for i := 0; i < len(a.open) && a.Life != Durable; i++ {
			switch e := a.open[i]; {
			case e.awaiting.Has(device) && (a.refused(e) || a.overtaken(e, device, policy.Reordering)):
				a.miss(e, device, Lost, now, excuse.None)
			case e.awaiting.Has(device) && !l.Probing && now > a.deadline(e, device):
				a.miss(e, device, Slow, now, excuse.None)
			case e.awaiting.Has(device):
				a.miss(e, device, Cut, now, reason)
			case e.Sender == device && !e.reached && !a.refused(e) && !a.superseded(e, policy.Reordering) && now <= a.deadline(e, device):
				e.Excuse = cmp.Or(e.Excuse, reason)
			}
		}
		a.trim()
	}
}

// depart releases all that is owed to a device which is being removed, but for what was overdue already.
func (l *Ledger) depart(o observe.Departed) {
	l.departed.Add(o.Device)
	for _, a := range l.accounts {
		for _, e := range a.open {
			if e.awaiting.Has(o.Device) && !l.Probing && l.clock.Now > a.deadline(e, o.Device) {
				a.miss(e, o.Device, Slow, l.clock.Now, excuse.None)
			}
			a.end(Missed{Entry: e, Reader: o.Device, Cause: Cut, Excuse: results.Removed})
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
			if e := a.open[i]; e.awaiting.Has(o.Device) && a.overtaken(e, o.Device, policy.Reordering) {
				a.miss(e, o.Device, Lost, l.clock.Now-1, excuse.None)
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
		switch overtaken := a.overtaken(e, reader, policy.Reordering); {
		case (a.refused(e) || (!e.reached && e.Excuse != excuse.None)) && age > policy.Patience,
			overtaken && (a.Overdue(e, reader) || (e.reached && a.cause(e, reader, now) != excuse.None)):
			a.miss(e, reader, Lost, now, excuse.None)
		case a.Waited(e, reader) > a.Limit.D()+policy.Horizon:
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
		// Once it has been fanned out, it can be waiting only in a connection that was there at the time.
		queued := !e.reached || a.ledger.readers[reader].connectedAt <= e.reachedAt+policy.FanOut
		if queued && a.Waited(e, reader) < policy.Horizon && a.ledger.clock.Now-e.SentAt < policy.Remembered {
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
				if !a.Overdue(e, reader) && !a.forgone(e, reader) {
					return true, true
				}
			}
		}
	}
	return some, false
}

// forgone reports whether a frame is as good as lost, and would be released.
func (a *Account) forgone(e *Entry, reader int) bool {
	return (!e.reached && e.Excuse != excuse.None) || (a.overtaken(e, reader, 0) && a.cause(e, reader, a.ledger.clock.Now) != excuse.None)
}

// settleAll ends every debt. flushed says that the relay has answered two later requests from every device.
func (l *Ledger) settleAll(flushed bool) {
	now := l.clock.Now
	for _, a := range l.accounts {
		for _, e := range a.open {
			for reader := range e.awaiting.All {
				if a.Life == Durable {
					a.record(e, reader, now-e.Due) // it took at least as long as the run waited for it
				}
				switch {
				case a.refused(e), a.forgone(e, reader),
					flushed && (a.Overdue(e, reader) || a.overtaken(e, reader, policy.Reordering) || a.cause(e, reader, now) != excuse.None):
					a.miss(e, reader, Lost, now, excuse.None)
				case now > a.deadline(e, reader):
					a.miss(e, reader, Slow, now, excuse.None)
				default:
					a.miss(e, reader, Undecided, now, results.RunEnded)
				}
			}
		}
		a.open = nil
	}
}
