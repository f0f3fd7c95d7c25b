package commits

import (
	"iter"
	"time"

	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/traffic"
)

// horizon is how long a commit may take to a healthy subscriber before it counts as missed, whatever comes later.
const horizon = time.Minute

func (r *record) followReaders() {
	observe.On(r.Stream, func(o observe.Subscribing) {
		s := r.subscription(o.Device, o.Group)
		r.missIfOverdue(o.Device, o.Group, s)
		s.askedAt = r.Now()
	})
	observe.On(r.Stream, func(o observe.Listening) {
		if s := r.subscription(o.Device, o.Group); s.waitingFrom == clock.Never {
			s.waitingFrom = r.Now()
		}
	})
	observe.On(r.Stream, r.closed)
	observe.On(r.Stream, func(observe.Tick) { r.sweep() })
	observe.On(r.Stream, r.ending)
}

// closed ends the wait. A relay that hangs up has kept its promise, since the next connection gets the replay.
func (r *record) closed(o observe.Closed) {
	for _, g := range r.Groups.Of(o.Device) {
		s := r.subscription(o.Device, int(g))
		if o.By != observe.ByRelay {
			r.missIfOverdue(o.Device, int(g), s)
		}
		s.waitingFrom, s.overdue = clock.Never, false
	}
}

// missIfOverdue comes before anything that brings a replay, which would hide that fan-out had passed the reader over.
func (r *record) missIfOverdue(reader, g int, s *subscription) {
	if s.overdue && !s.reported {
		s.reported = true
		observe.Emit(r.Stream, Missed(r.gap(reader, g, s)))
	}
}

// waiter is a subscription that lacks a commit.
type waiter struct {
	*subscription
	reader, group int
}

// waiting yields those whose lack has not been reported yet, and for how long each has been healthy and without it.
func (r *record) waiting() iter.Seq2[waiter, time.Duration] {
	return func(yield func(waiter, time.Duration) bool) {
		for g, l := range r.logs {
			if len(l.entries) == 0 {
				continue
			}
			for reader := range r.Groups.Readers(g).All {
				s := r.subscription(reader, g)
				if s.next >= uint64(len(l.entries)) || s.waitingFrom == clock.Never || s.reported || len(s.ahead) > 0 {
					continue
				}
				since := max(s.waitingFrom, l.entries[s.next].seenAt, r.Excuses.Drained(reader))
				if !yield(waiter{s, reader, g}, r.Now()-since) {
					return
				}
			}
		}
	}
}

func (r *record) sweep() {
	for w, waited := range r.waiting() {
		w.overdue = w.overdue || waited >= traffic.Patience
		if waited >= horizon {
			r.missIfOverdue(w.reader, w.group, w.subscription)
		}
	}
}

// Missing implements traffic.Module.
func (r *record) Missing() (some, awaited bool) {
	for _, waited := range r.waiting() {
		if waited < traffic.Patience {
			return true, true
		}
		some = true
	}
	return some, false
}

func (r *record) ending(o observe.Ending) {
	for w, waited := range r.waiting() {
		if o.Flushed && waited >= traffic.Patience {
			w.overdue = true
			r.missIfOverdue(w.reader, w.group, w.subscription)
		} else {
			observe.Emit(r.Stream, Undecided{})
		}
	}
}
