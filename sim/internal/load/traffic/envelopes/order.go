package envelopes

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/traffic"
)

// This file is the order in which envelopes are promised. A subscriber gets each by fan-out, or else, if its queue was full,
// a notice ahead of any later one. A reader that fetches an envelope has been paid only if it got there in one of those ways.

// subscription is one reader's state in one group, on its present connection.
type subscription struct {
	askedAt time.Duration // the first SUB
	// An envelope that is sent after boundFrom must come by fan-out, or be followed by a notice.
	// It is when the subscription took effect, or else when the newest notice came.
	boundFrom time.Duration
	// fetchingFrom is when the newest catching up began.
	fetchingFrom time.Duration
	// backfillAt is the seq with which the backfill of the first SUB must go on, or 0 once pushes can no longer be taken for that.
	// storedTo is the end of the log, as far as it was known when the newest reconciliation began.
	backfillAt, storedTo uint64
	// next is how far the group's ackOrder has been searched for envelopes that were overtaken.
	next uint32
	// catchingUp is set while a PUSH may be backfill or reconciliation rather than fan-out. asking is set from the SUB until then.
	catchingUp, asking bool
}

var unsubscribed = subscription{askedAt: clock.Never, boundFrom: clock.Never}

// gaps is what fan-out has missed for one subscription. A reader that keeps up has none.
type gaps struct {
	// holes are the envelopes that a later one overtook, with no notice. Fan-out may yet bring them.
	holes []hole
	// The newest notice came at toldAt. It is for envelopes that were sent from missedFrom on.
	missedFrom, toldAt time.Duration
}

type hole struct {
	*Envelope
	story []traffic.Step
}

// ackOrder is a group's acknowledged envelopes in the order of their acks, from the oldest that is still owed to a reader.
type ackOrder struct {
	envelopes []*Envelope
	dropped   uint32 // from the front
}

func (o *ackOrder) trim() {
	done := slices.IndexFunc(o.envelopes, func(e *Envelope) bool { return e.Debts() > 0 })
	if done < 0 {
		done = len(o.envelopes)
	}
	o.envelopes, o.dropped = slices.Delete(o.envelopes, 0, done), o.dropped+uint32(done)
}

// subscription returns nil if the device is not in that group.
func (d *debts) subscription(device, g int) *subscription {
	if i := d.Groups.Subscription(device, g); i >= 0 {
		return &d.subscriptions[i]
	}
	return nil
}

func (d *debts) gapsOf(s *subscription) *gaps {
	if d.gaps[s] == nil {
		d.gaps[s] = &gaps{missedFrom: clock.Never}
	}
	return d.gaps[s]
}

func (d *debts) followSubscriptions() {
	d.subscriptions, d.gaps = slices.Repeat([]subscription{unsubscribed}, d.Groups.Subscriptions()), map[*subscription]*gaps{}
	observe.On(d.Stream, func(o observe.Subscribing) {
		s := d.subscription(o.Device, o.Group)
		if s.backfillAt = 0; s.askedAt == clock.Never {
			s.backfillAt = d.Devices[o.Device].Cursor(o.Group)
		}
		s.askedAt, s.fetchingFrom, s.asking = min(s.askedAt, d.Now()), d.Now(), true
	})
	observe.On(d.Stream, func(o observe.Listening) {
		s := d.subscription(o.Device, o.Group)
		s.boundFrom = min(s.boundFrom, d.Now())
	})
	observe.On(d.Stream, func(o observe.CatchingUp) {
		s := d.subscription(o.Device, o.Group)
		if !s.catchingUp && !s.asking {
			s.fetchingFrom = d.Now()
		}
		s.catchingUp, s.asking = true, false
	})
	observe.On(d.Stream, func(o observe.CaughtUp) { d.subscription(o.Device, o.Group).catchingUp = false })
	observe.On(d.Stream, func(o observe.Auditing) { d.ending(o.Flushed) })
	observe.On(d.Stream, func(o observe.Ending) { d.ending(o.Flushed) })
	// These two release the relay from fanning out. They come last, so that other readers can still ask what it owed.
	observe.Last(d.Stream, d.notice)
	observe.Last(d.Stream, func(o observe.Closed) {
		for _, g := range d.Groups.Of(o.Device) {
			s := d.subscription(o.Device, int(g))
			d.breakHoles(o.Device, s, ledger.Overtaken)
			*s = unsubscribed
			delete(d.gaps, s)
		}
	})
}

// ending breaks the debts of all holes that are still open, provided that the connections were flushed and so fan-out can bring nothing more.
func (d *debts) ending(flushed bool) {
	for device := 0; device < d.Layout.Size && flushed && len(d.gaps) > 0; device++ {
		for _, g := range d.Groups.Of(device) {
			d.breakHoles(device, d.subscription(device, int(g)), ledger.Overtaken)
		}
	}
}

func (d *debts) notice(o observe.Notice) {
	d.Tally.Count(results.Downgrades, 1)
	s := d.subscription(o.Device, o.Group)
	if s == nil {
		return
	}
	d.breakHoles(o.Device, s, ledger.ToldLate, traffic.Step{At: d.Now(), Device: o.Device, What: "downgrade notice"})
	g := d.gapsOf(s)
	_, g.missedFrom = d.Lacking(o.Device, o.Group, d.Now())
	g.toldAt, s.boundFrom = d.Now(), max(s.boundFrom, d.Now())
}

func (d *debts) breakHoles(reader int, s *subscription, why ledger.Cause, also ...traffic.Step) {
	if g := d.gaps[s]; g != nil {
		for _, h := range g.holes {
			d.copies.Break(&h.Entry, reader, why, slices.Concat(h.story, also)...)
		}
		g.holes = nil
	}
}

// fetched breaks the debt of an envelope that has come by catching up, if fan-out should have brought it.
func (d *debts) fetched(e *Envelope, reader int, s *subscription) {
	g := d.gaps[s]
	if g == nil {
		return
	}
	if i := slices.IndexFunc(g.holes, func(h hole) bool { return h.Envelope == e }); i >= 0 {
		d.copies.Break(&e.Entry, reader, ledger.Overtaken, g.holes[i].story...)
		g.holes = slices.Delete(g.holes, i, i+1)
	}
	if e.SentAt >= g.missedFrom && e.SentAt <= g.toldAt && !d.Ledger.CouldBeFull(reader, g.missedFrom, g.toldAt-1) {
		d.copies.Break(&e.Entry, reader, ledger.Downgraded, traffic.Step{At: g.toldAt, Device: reader, What: "downgrade notice"})
	}
}

// fannedOut finds the envelopes that one which came by fan-out has overtaken. One envelope is later
// than another if it was sent after the other's ack. Other frames may travel in a queue of their own.
func (d *debts) fannedOut(later *Envelope, reader int, s *subscription) {
	order := &d.owed[later.Group]
	for s.next = max(s.next, order.dropped); int(s.next-order.dropped) < len(order.envelopes); s.next++ {
		e := order.envelopes[s.next-order.dropped]
		if !e.Owed(reader) || e.SentAt <= s.boundFrom {
			continue
		}
		if e.AckAt >= later.SentAt {
			return
		}
		g := d.gapsOf(s)
		if len(g.holes) == cap(g.holes) {
			g.holes = slices.DeleteFunc(g.holes, func(h hole) bool { return !h.Owed(reader) })
		}
		g.holes = append(g.holes, hole{e, []traffic.Step{
			{At: later.SentAt, Device: later.Sender, What: "sends a later envelope"},
			{At: d.Now(), Device: reader, What: "gets that, but not the first"},
		}})
	}
}

// Untold reports whether a reader was subscribed when an envelope was sent, and has had no notice since.
func (d *debts) Untold(reader int, e *Envelope) bool {
	s := d.subscription(reader, e.Group)
	return s != nil && e.Acked() && e.SentAt > s.boundFrom
}

// OldestUntold returns the oldest envelope of a group that is owed to a reader and for which Untold holds, or nil.
func (d *debts) OldestUntold(reader, g int) *Envelope {
	for i := 0; g >= 0 && i < len(d.owed[g].envelopes); i++ {
		if e := d.owed[g].envelopes[i]; e.Owed(reader) && d.Untold(reader, e) {
			return e
		}
	}
	return nil
}

// Lacking counts the envelopes of a group, sent by that time, that fan-out to the reader's present connection could have missed.
// It also returns when the oldest of them was sent.
func (d *debts) Lacking(reader, g int, sentBy time.Duration) (n int, oldest time.Duration) {
	s, oldest := d.subscription(reader, g), clock.Never
	for _, e := range d.open {
		if s != nil && e.Group == g && e.Lacks(reader) && e.SentAt <= sentBy && e.AckAt >= s.askedAt {
			n, oldest = n+1, min(oldest, e.SentAt)
		}
	}
	return n, oldest
}
