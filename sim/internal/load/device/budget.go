package device

import (
	"time"

	"wealdsim/sim/internal/protocol/wire"
)

const (
	// budgetSpan is a relay's minute, with room for a clock that runs a little fast.
	budgetSpan = 61 * time.Second
	// reserve is the part of each budget that is left for the requests of probes and audits.
	reserve = 32
)

// budget keeps one kind of request within what a relay allows a connection in a minute. A request counts from when it is sent
// until a minute after its answer, which covers any window in which the relay may have counted it.
type budget struct {
	unanswered int
	answeredAt []time.Duration
	// waiting are the requests that are held back, oldest first.
	waiting []func()
}

func (b *budget) answered(now time.Duration) {
	b.unanswered--
	b.expire(now)
	b.answeredAt = append(b.answeredAt, now)
}

func (b *budget) expire(now time.Duration) {
	for len(b.answeredAt) > 0 && b.answeredAt[0]+budgetSpan <= now {
		b.answeredAt = b.answeredAt[1:]
	}
}

// hasRoom reports whether another request may be sent. Unanswered requests alone never block one, since a device has too few groups to overspend that way.
func (b *budget) hasRoom(limit int, now time.Duration) bool {
	b.expire(now)
	return len(b.answeredAt) == 0 || b.unanswered+len(b.answeredAt) < limit-reserve
}

// within calls send as soon as the budget has room, unless the connection ends first.
func (d *Device) within(b *budget, limit int, send func()) {
	if len(b.waiting) == 0 && b.hasRoom(limit, d.home.Clock.Now) {
		send()
		return
	}
	if b.waiting = append(b.waiting, send); len(b.waiting) == 1 {
		d.release(b, limit)
	}
}

// askWithin is Ask within the budget. If the connection ends while it waits for room, done is not called.
func (d *Device) askWithin(g int, ranges []wire.Range, done func([]wire.Range)) {
	d.within(&d.recons, wire.ReconBudget, func() { d.Ask(g, ranges, done) })
}

// release sends what waits and now has room, and comes back for the rest.
func (d *Device) release(b *budget, limit int) {
	for len(b.waiting) > 0 && b.hasRoom(limit, d.home.Clock.Now) {
		send := b.waiting[0]
		b.waiting = b.waiting[1:]
		send()
	}
	if len(b.waiting) == 0 {
		return
	}
	epoch := d.epoch
	d.home.Clock.At(b.answeredAt[0]+budgetSpan, func() {
		if d.epoch == epoch {
			d.release(b, limit)
		}
	})
}
