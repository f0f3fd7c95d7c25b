package excuse

import (
	"cmp"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/observe"
)

// Settling is how long a device stays excused after it is back and has read the last of its backlog.
const Settling = time.Second

// Workspace follows the faults of one workspace's devices.
type Workspace struct {
	*Run
	clock   *clock.Clock
	devices []device
	// outages are the windows that the user declared. By themselves they excuse only lost connections and beats.
	outages spans
}

type device struct {
	// healthyFrom is the end of the newest span, and endedAt is when the fault behind it was undone.
	healthyFrom, endedAt time.Duration
	faults               int32 // that are on now
	ready                bool  // connected and caught up
	onlyDelayed          bool  // as in observe.FaultBegan, for every fault of the newest span
	// severe counts the faults that are on and do more than delay, and severeUntil is as long as the newest such one may excuse.
	severe      int32
	severeUntil time.Duration
	spans       spans
}

// Follow starts to read a workspace's stream. It must be the first to ask, so that others find it up to date.
func (r *Run) Follow(s *observe.Stream, devices int) *Workspace {
	w := &Workspace{Run: r, clock: r.Tally.Clock, devices: make([]device, devices)}
	observe.On(s, w.faultBegan)
	observe.On(s, w.faultEnded)
	observe.On(s, func(o observe.OutageDeclared) {
		w.outages = w.outages.add(span{w.clock.Now, o.Until, results.InjectedFault})
	})
	observe.On(s, w.closed)
	observe.On(s, w.ready)
	return w
}

func (w *Workspace) faultBegan(o observe.FaultBegan) {
	d := &w.devices[o.Device]
	d.faults++
	if !o.OnlyDelays {
		d.severe++
	}
	d.onlyDelayed = o.OnlyDelays && (d.onlyDelayed || w.clock.Now >= d.healthyFrom)
	d.spans, d.healthyFrom = d.spans.add(span{w.clock.Now, clock.Never, results.InjectedFault}), clock.Never
}

func (w *Workspace) faultEnded(o observe.FaultEnded) {
	d := &w.devices[o.Device]
	d.faults--
	if !o.OnlyDelays {
		d.severe, d.severeUntil = d.severe-1, w.clock.Now+w.wayBack()
	}
	d.endedAt = w.clock.Now
	w.prolong(d)
}

// prolong moves the end of a device's newest span: to a moment from now if it is back, and otherwise as far as it may go.
func (w *Workspace) prolong(d *device) {
	if d.faults > 0 {
		return
	}
	d.healthyFrom = d.endedAt + w.wayBack()
	if d.ready {
		d.healthyFrom = min(d.healthyFrom, w.clock.Now+Settling)
	}
	d.spans[len(d.spans)-1].to = d.healthyFrom
}

// closed lets the excuse for a lost connection last while the device reconnects.
func (w *Workspace) closed(o observe.Closed) {
	d, now := &w.devices[o.Device], w.clock.Now
	d.ready = false
	switch {
	case now < d.healthyFrom:
		w.prolong(d)
	case w.delays.during(now, now) != None:
		d.spans, d.endedAt, d.onlyDelayed = d.spans.add(span{now, now, results.GeneratorDelay}), now, false
		w.prolong(d)
	}
}

func (w *Workspace) ready(o observe.Ready) {
	d := &w.devices[o.Device]
	d.ready = true
	if w.clock.Now < d.healthyFrom {
		w.prolong(d)
	}
}

// Arrived notes that a frame which was sent at that time has reached a device. One that was
// sent during a fault shows that the device is still working through what piled up.
func (w *Workspace) Arrived(device int, sentAt time.Duration) {
	if d := &w.devices[device]; sentAt < d.endedAt && w.clock.Now < d.healthyFrom {
		w.prolong(d)
	}
}

// Healthy reports whether a device has been free of faults, and of their aftermath, since that time.
func (w *Workspace) Healthy(device int, since time.Duration) bool {
	return since >= w.devices[device].healthyFrom
}

// Drained is when a device last had read all that a fault, or the generator's delay, had kept from it.
// It lies in the future while that is still going on.
func (w *Workspace) Drained(device int) time.Duration {
	drained := w.devices[device].healthyFrom - Settling
	if n := len(w.delays); n > 0 {
		return max(drained, w.delays[n-1].to)
	}
	return drained
}

// Hindered says what, if anything, excuses a device for some part of a stretch of the clock. It counts nothing.
func (w *Workspace) Hindered(device int, from, to time.Duration) results.Excuse {
	return cmp.Or(w.devices[device].spans.during(from, to), w.delays.during(from, to))
}
