package device

import "wealdsim/sim/internal/wire"

// barrier asks a question that changes nothing. A relay handles a connection's
// frames in order and answers through its one queue, so the answer proves that all this
// device sent has been handled, and that all which was queued for it has arrived.
func (d *Device) barrier(done func(answered bool)) {
	d.Ask(0, []wire.Range{{Upper: wire.EndOfLog}}, func(r []wire.Range) { done(r != nil) })
}

// Barrier is that question from several devices at once.
type Barrier struct{ waiting, failed int }

// NewBarrier has each device ask.
func NewBarrier(devices []*Device) *Barrier {
	b := &Barrier{waiting: len(devices)}
	for _, d := range devices {
		d.barrier(func(answered bool) {
			if b.waiting--; !answered {
				b.failed++
			}
		})
	}
	return b
}

// Over reports whether each device has had its answer or lost its connection.
func (b *Barrier) Over() bool { return b.waiting == 0 }

// Passed reports whether each device has had its answer.
func (b *Barrier) Passed() bool { return b.waiting == 0 && b.failed == 0 }
