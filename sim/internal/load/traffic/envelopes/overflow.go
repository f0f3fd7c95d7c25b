package envelopes

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic"
)

// This file bounds the memory of envelopes that wait for an ack. When there is no room, an envelope is only noted, and is built
// once acks have freed some. Its latency still counts from when it was due, even if it is never built.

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

// Queue has a device write an envelope in a group, as soon as there is room for it.
func (m *Module) Queue(d *device.Device, g, size int, due time.Duration) {
	o, u := m.outbox(d), unwritten{due, int32(g), int32(size)}
	if len(o.overflow) == 0 && o.hasRoom(int(u.size)) {
		m.Write(o.device, int(u.group), int(u.size), u.due)
		return
	}
	if o.overflow = append(o.overflow, u); len(o.overflow) > maxOverflow {
		m.withhold(o, 1)
	}
}

// drainOverflow writes the waiting envelopes for which there is now room. It writes none once the load is over, since they would be no part of it.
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
		m.neverSent(o, u.due)
	}
	o.overflow = o.overflow[n:]
}

// neverSent counts an envelope that was never sent as failed, and records the time that it has waited as its ack latency.
func (m *Module) neverSent(o *outbox, due time.Duration) {
	m.Tally.Outcome(due, false)
	if p, recorded := m.Ledger.Phase(o.device.Index, o.device.Index, due, m.Tally.Phase(due)); recorded {
		m.Tally.Latency(results.Ack).Record(p, m.Now()-due)
	}
}

// abandon counts all that an outbox still holds at the end of the run.
func (m *Module) abandon(o *outbox) {
	m.withhold(o, len(o.overflow))
	m.Tally.Count(results.EnvelopesUnacked, len(o.pending))
	for _, p := range o.pending {
		if p.SentAt == clock.Never {
			m.neverSent(o, p.Due)
		} else {
			m.Tally.Outcome(p.Due, false)
		}
	}
}

func (m *Module) followOverflow() {
	// What a device had yet to send when it was removed goes with it.
	observe.On(m.Stream, func(d observe.Departed) {
		if o := m.outboxes[d.Device]; o != nil {
			o.hold(-o.bytes)
			o.pending, o.overflow = nil, nil
		}
	})
	each := func(f func(*outbox)) {
		for _, o := range m.outboxes {
			if o != nil {
				f(o)
			}
		}
	}
	observe.On(m.Stream, func(observe.Tick) { each(m.drainOverflow) })
	observe.On(m.Stream, func(observe.Ending) { each(m.abandon) })
}
