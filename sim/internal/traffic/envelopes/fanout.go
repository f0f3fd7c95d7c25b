package envelopes

import (
	"iter"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/observe"
)

// subscription is one reader's state in one group, on its present connection.
type subscription struct {
	askedAt time.Duration // the first SUB
	// An envelope that is sent after boundFrom must come by fan-out, or be followed by a notice.
	// It is when the subscription took effect, or else when the newest notice came.
	boundFrom time.Duration
	// next is how far the group's ackOrder has been searched for envelopes that were overtaken.
	next uint32
	// catchingUp is set while a PUSH may be backfill or reconciliation rather than fan-out.
	catchingUp bool
}

// ackOrder is a group's acknowledged envelopes in the order of their acks, from the oldest that a reader lacks.
type ackOrder struct {
	envelopes []*Envelope
	dropped   uint32 // from the front
}

var unsubscribed = subscription{askedAt: clock.Never, boundFrom: clock.Never}

// subscription returns nil if the device is not in that group.
func (r *record) subscription(device, g int) *subscription {
	if i := r.Groups.Subscription(device, g); i >= 0 {
		return &r.subscriptions[i]
	}
	return nil
}

func (r *record) followSubscriptions() {
	r.subscriptions = make([]subscription, r.Groups.Subscriptions())
	for i := range r.subscriptions {
		r.subscriptions[i] = unsubscribed
	}
	observe.On(r.Stream, func(o observe.Subscribing) {
		s := r.subscription(o.Device, o.Group)
		s.askedAt = min(s.askedAt, r.Now())
	})
	observe.On(r.Stream, func(o observe.Listening) {
		s := r.subscription(o.Device, o.Group)
		s.boundFrom = min(s.boundFrom, r.Now())
	})
	observe.On(r.Stream, func(o observe.CatchingUp) { r.subscription(o.Device, o.Group).catchingUp = true })
	observe.On(r.Stream, func(o observe.CaughtUp) { r.subscription(o.Device, o.Group).catchingUp = false })
	observe.On(r.Stream, func(observe.Notice) { r.Tally.Count(results.Downgrades, 1) })
	// These two release the relay from what it owed. They come last, so that other readers can still ask what that was.
	observe.Last(r.Stream, func(o observe.Notice) {
		if s := r.subscription(o.Device, o.Group); s != nil {
			s.boundFrom = max(s.boundFrom, r.Now())
		}
	})
	observe.Last(r.Stream, func(o observe.Closed) {
		for _, g := range r.Groups.Of(o.Device) {
			*r.subscription(o.Device, int(g)) = unsubscribed
		}
	})
}

// fannedOut finds the envelopes that one which came by fan-out has overtaken.
func (r *record) fannedOut(later *Envelope, reader int, s *subscription) {
	order := &r.owed[later.Group]
	for s.next = max(s.next, order.dropped); int(s.next-order.dropped) < len(order.envelopes); s.next++ {
		e := order.envelopes[s.next-order.dropped]
		if !e.Lacks(reader) || e.SentAt <= s.boundFrom {
			continue
		}
		if e.AckAt >= later.SentAt {
			return
		}
		observe.Emit(r.Stream, Overtaken{Reader: reader, Missed: e, Later: later})
	}
}

// Owed yields, oldest first, the acknowledged envelopes that a reader lacks, although it was subscribed
// when they were sent and has had no notice since.
func (r *record) Owed(reader, g int) iter.Seq[*Envelope] {
	return func(yield func(*Envelope) bool) {
		s := r.subscription(reader, g)
		for _, e := range r.owed[g].envelopes {
			if s != nil && e.Lacks(reader) && e.SentAt > s.boundFrom && !yield(e) {
				return
			}
		}
	}
}

// Lacking counts the envelopes of a group, sent by that time, that fan-out to the reader's present connection could have missed.
// It also returns when the oldest of them was sent.
func (r *record) Lacking(reader, g int, sentBy time.Duration) (n int, oldest time.Duration) {
	s, oldest := r.subscription(reader, g), clock.Never
	for _, e := range r.open {
		if s != nil && e.Group == g && e.Lacks(reader) && e.SentAt <= sentBy && e.AckAt >= s.askedAt {
			n, oldest = n+1, min(oldest, e.SentAt)
		}
	}
	return n, oldest
}
