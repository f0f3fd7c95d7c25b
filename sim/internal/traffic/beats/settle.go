package beats

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/excuse"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/traffic"
)

const (
	// A beat that has not reached a healthy reader within horizon counts as missed.
	// For one that a fault holds up, the wait is longer than any stall of a probe.
	horizon      = time.Minute
	stallHorizon = 6 * time.Minute
	// overtaken is how much newer another beat must be to show that an older one is not coming.
	overtaken = 2 * time.Second
)

// passedOver reports whether a newer beat has shown that this one is not on its way to a reader.
func (r *record) passedOver(b *Beat, reader int) bool {
	if b.reached == 0 {
		return b.SentAt+overtaken < r.senders[b.Sender].newestPassed
	}
	return b.reachedAt+overtaken < r.readers[reader].newestSent
}

// loss describes a beat's absence at a reader. until is the latest that it can have been on its way.
func (r *record) loss(b *Beat, reader int, until time.Duration) excuse.Shed {
	loss := excuse.Shed{
		Sender: b.Sender, Reader: reader, From: b.SentAt, To: min(until, b.SentAt+traffic.Patience),
		Presence: true, OverBudget: b.overBudget, Many: b.many,
	}
	if b.refusal != nil {
		loss.Refusal, loss.To = b.refusal.Error, min(loss.To, b.refusal.at)
	}
	return loss
}

// miss settles a beat for one reader. shed says that the relay had it, and had a connection to send it on.
func (r *record) miss(b *Beat, reader int, until time.Duration, shed bool) {
	b.awaiting.Remove(reader)
	b.spare.Add(reader)
	loss := r.loss(b, reader, until)
	reason := r.Excuses.Shed(loss)
	if shed && b.refusal == nil && reason != results.PresenceOff {
		r.Tally.CountAt(r.of(b).shed, b.SentAt)
		if reason != results.InjectedFault && !b.Cursor && r.Role(b.Sender) == traffic.Ordinary && r.Role(reader) == traffic.Ordinary {
			r.Tally.CountAt(results.HealthyBeatsShed, b.SentAt)
		}
	}
	observe.Emit(r.Stream, Missed{Beat: b, Reader: reader, Refusal: loss.Refusal, Excuse: reason})
}

// faultBegan settles the beats to and from a device that are already known to be missed, so that the fault cannot excuse them.
func (r *record) faultBegan(o observe.FaultBegan) {
	settle := func(b *Beat, reader int) {
		if r.passedOver(b, reader) {
			if b.reached == 0 {
				r.giveUp(b, true)
			}
			r.miss(b, reader, r.Now()-1, r.couldShed(b, reader))
		}
	}
	for _, b := range r.beats {
		if b.awaiting.Has(o.Device) {
			settle(b, o.Device)
		}
	}
	for _, b := range r.senders[o.Device].unsettled {
		for reader := range b.awaiting.All {
			settle(b, reader)
		}
	}
}

func (r *record) couldShed(b *Beat, reader int) bool {
	return !b.orphan && !r.deaf[b.Group].Has(reader)
}

// closed settles the beats that were on their way to a connection. They are losses like any other, unless a fault ended it.
func (r *record) closed(o observe.Closed) {
	r.disconnect(&r.senders[o.Device])
	for _, b := range r.beats {
		if b.awaiting.Has(o.Device) {
			r.miss(b, o.Device, r.Now(), r.passedOver(b, o.Device) && r.couldShed(b, o.Device))
		}
	}
	for _, g := range r.Groups.Of(o.Device) {
		r.deaf[g].Add(o.Device)
	}
}

// sweep settles the beats that have arrived everywhere, and those that have been missing for too long.
func (r *record) sweep() {
	before := len(r.beats)
	r.beats = slices.DeleteFunc(r.beats, func(b *Beat) bool {
		if r.over(b) {
			r.settle(b)
		}
		return b.settled
	})
	for i := 0; i < len(r.senders) && len(r.beats) < before; i++ {
		s := &r.senders[i]
		s.unsettled = slices.DeleteFunc(s.unsettled, func(b *Beat) bool { return b.settled })
	}
}

func (r *record) over(b *Beat) bool {
	now := r.Now()
	switch age := now - b.SentAt; {
	case b.reached > 0 && b.awaiting.Len()+b.spare.Len() == 0, age > stallHorizon:
		return true
	case b.awaiting.Len() == 0 || b.refusal != nil:
		return age > traffic.Patience
	case age < horizon:
		return false
	}
	for reader := range b.awaiting.All {
		if !r.Excuses.Healthy(reader, now) {
			return false
		}
	}
	return b.reached > 0 || b.orphan || r.Excuses.Healthy(b.Sender, now)
}

func (r *record) settle(b *Beat) {
	if b.reached == 0 {
		r.giveUp(b, b.awaiting.Len() > 0)
	}
	for reader := range b.awaiting.All {
		r.miss(b, reader, r.Now(), r.couldShed(b, reader))
	}
	for reader := range b.spare.All {
		r.readers[reader].owed++
	}
	if b.spare.Len() > 0 {
		r.senders[b.Sender].lacking.Add(int(b.Number))
	}
	b.settled, b.CT = true, nil
}

// awaited reports whether a beat that some reader lacks may still be on its way.
func (r *record) awaited(b *Beat) bool {
	if b.refusal != nil || r.Now()-b.SentAt >= max(traffic.Patience, 2*r.slowest) {
		return false
	}
	for reader := range b.awaiting.All {
		// Where the loss would be excused, any newer beat is proof enough.
		passed := b.reached > 0 && b.reachedAt < r.readers[reader].newestSent
		if !passed || r.Excuses.Covers(r.loss(b, reader, r.Now())) == excuse.None {
			return true
		}
	}
	return false
}

// Missing implements traffic.Module.
func (r *record) Missing() (some, awaited bool) {
	for _, b := range r.beats {
		if b.refusal == nil && (b.awaiting.Len() > 0 || b.reached == 0) {
			some = true
			if r.awaited(b) {
				return true, true
			}
		}
	}
	return some, false
}

// ending settles all that is in flight. What may only be late is neither counted nor held against the relay.
func (r *record) ending(o observe.Ending) {
	for _, b := range r.beats {
		if b.refusal != nil || (o.Flushed && !r.awaited(b)) {
			r.settle(b)
			continue
		}
		for reader := range b.awaiting.All {
			switch {
			case r.passedOver(b, reader) && b.reached > 0:
				r.miss(b, reader, r.Now(), r.couldShed(b, reader))
			case r.Excuses.Covers(r.loss(b, reader, r.Now())) == excuse.None:
				observe.Emit(r.Stream, Undecided{})
			case o.Flushed:
				r.miss(b, reader, r.Now(), r.couldShed(b, reader))
			}
		}
	}
	r.beats = nil
}
