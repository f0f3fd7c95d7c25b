package envelopes

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/traffic"
)

// This file bounds the memory of envelopes that wait for an ack. One that there is no room for is only noted, and is made
// when acks have freed some. Its latency runs from when it was due all the same, and does so too if it is never made.

// maxOverflow is how many envelopes a real client's outbox holds.
const maxOverflow = 40_000

// unwritten is an envelope that is due and has not been made.
type unwritten struct {
	due         time.Duration
	group, size int32
}

// hasRoom lets a writer whose envelopes are all acknowledged go past the shared limit, so that the ones that are stuck cannot hold it up.
func (o *outbox) hasRoom(size int) bool {
	if o.bytes == 0 {
		return size <= traffic.AlwaysRoom || o.Room.Held+size <= 2*traffic.SharedRoom
	}
	return o.bytes+size <= traffic.DeviceRoom && o.Room.Held+size <= traffic.SharedRoom
}

// queue writes an envelope as soon as there is room for it.
func (m *Module) queue(o *outbox, u unwritten) {
	if len(o.overflow) == 0 && o.hasRoom(int(u.size)) {
		m.Write(o.device, int(u.group), int(u.size), u.due)
		return
	}
	if o.overflow = append(o.overflow, u); len(o.overflow) > maxOverflow {
		m.withhold(o, 1)
	}
}

// drainOverflow makes nothing once the load is over, since that would be no part of it.
func (m *Module) drainOverflow(o *outbox) {
	for len(o.overflow) > 0 && m.Loading && !m.Halted && o.hasRoom(int(o.overflow[0].size)) {
		u := o.overflow[0]
		o.overflow = o.overflow[1:]
		m.Write(o.device, int(u.group), int(u.size), u.due)
	}
}

// withhold gives up the oldest n envelopes of the overflow.
func (m *Module) withhold(o *outbox, n int) {
	for _, u := range o.overflow[:n] {
		m.Tally.Count(results.EnvelopesWithheld, 1)
		m.Tally.Outcome(u.due, false)
		e := Envelope{Author: o.device.Index, Due: u.due, phase: m.Tally.Phase(u.due)}
		m.time(tally.Ack, &e, e.Author, m.Now()-u.due)
	}
	o.overflow = o.overflow[n:]
}

func (m *Module) followOverflow() {
	each := func(f func(*outbox)) {
		for _, o := range m.outboxes {
			if o != nil {
				f(o)
			}
		}
	}
	observe.On(m.Stream, func(observe.Tick) { each(m.drainOverflow) })
	observe.On(m.Stream, func(observe.Ending) { each(func(o *outbox) { m.withhold(o, len(o.overflow)) }) })
}
