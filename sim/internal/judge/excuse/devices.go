package excuse

import (
	"cmp"
	"errors"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
)

// Workspace follows the faults of one workspace's devices.
type Workspace struct {
	*Run
	clock   *clock.Clock
	devices []device
	// outages are the windows that the user declared, and restarts those in which a restart of the run's own may end connections.
	outages, restarts spans
	// BeforeFault, if set, is told of each fault before that can excuse anything.
	BeforeFault func(observe.FaultBegan)
	// rations are the waits of the devices that went over a published budget.
	rations map[int]spans
	// tell is nil unless the workspace has other shards.
	tell func(standing)
}

type device struct {
	// healthyFrom is the end of the newest span, and undoneAt is when the fault behind it was undone.
	healthyFrom, undoneAt time.Duration
	// toldHealthyFrom is what the other shards were last told.
	toldHealthyFrom time.Duration
	// drainedAt is when it last read something that the fault had kept from it.
	drainedAt time.Duration
	// severeUntil is the time up to which the newest severe fault can excuse a hang-up. A fault is severe if it does more than delay.
	severeUntil time.Duration
	// faults counts those that are on, severe those of them that do more than delay, and breaking those of the relay.
	faults, severe, breaking int32
	// breaks are the stretches in which a fault of the relay was on for it.
	breaks spans
	ready  bool // connected and caught up
	// touched says that a severe fault was on at some time during its newest connection.
	touched bool
	// held says that a fault has kept the connection from reading, and that nothing sent since it was undone has come yet.
	held  bool
	spans spans
}

// Follow starts to read a workspace's stream. It must be the first to ask, so that others find it up to date.
func (r *Run) Follow(s *observe.Stream, devices int) *Workspace {
	w := &Workspace{Run: r, clock: r.Tally.Clock, devices: make([]device, devices), rations: map[int]spans{}}
	observe.On(s, w.faultBegan)
	observe.On(s, w.faultEnded)
	observe.On(s, func(o observe.OutageDeclared) {
		w.outages = w.outages.add(newSpan(w.clock.Now, o.Until, results.InjectedFault))
	})
	observe.On(s, func(o observe.Restarting) {
		w.restarts = w.restarts.add(newSpan(w.clock.Now, o.Until, results.InjectedFault))
	})
	observe.On(s, func(o observe.OverBudget) {
		w.rations[o.Device] = w.rations[o.Device].add(newSpan(o.From, o.Until, results.OverBudget))
	})
	observe.On(s, func(o observe.NotConnected) {
		if errors.Is(o.Err, cause.OwnLimit) {
			w.setBack(&w.devices[o.Device])
			w.Tell(o.Device)
		}
	})
	observe.On(s, func(o observe.Connected) { w.devices[o.Device].touched = w.devices[o.Device].severe > 0 })
	observe.On(s, w.closed)
	observe.On(s, w.ready)
	return w
}

func (w *Workspace) faultBegan(o observe.FaultBegan) {
	if w.BeforeFault != nil {
		w.BeforeFault(o)
	}
	d, s := &w.devices[o.Device], newSpan(w.clock.Now, clock.Never, results.InjectedFault)
	d.faults++
	if !o.OnlyDelays {
		d.severe, d.touched, d.held = d.severe+1, true, d.held || !o.OfRelay
	}
	if o.OfRelay {
		d.breaks, d.breaking = d.breaks.add(s), d.breaking+1
	}
	s.onlyDelays, s.adds = o.OnlyDelays, o.Adds
	d.spans, d.healthyFrom = d.spans.add(s), clock.Never
}

func (w *Workspace) faultEnded(o observe.FaultEnded) {
	d, now := &w.devices[o.Device], w.clock.Now
	d.faults--
	if !o.OnlyDelays {
		d.severe, d.severeUntil = d.severe-1, now+w.WayBack
	}
	if o.OfRelay {
		if d.breaking--; d.breaking == 0 {
			d.breaks[len(d.breaks)-1].to = now
		}
	}
	d.undoneAt = now
	w.prolong(d)
}

// prolong sets when a device whose faults are over counts as healthy again: policy.Settling from now if it is back, and at the latest WayBack after the fault was
// undone. A held connection is not back just because it is silent, since TCP may have backed off for as long as the fault lasted.
func (w *Workspace) prolong(d *device) {
	if d.faults > 0 {
		return
	}
	d.healthyFrom = d.undoneAt + w.WayBack
	d.drainedAt = d.healthyFrom
	if d.ready {
		d.drainedAt = min(d.drainedAt, w.clock.Now)
	}
	if d.ready && !d.held {
		d.healthyFrom = min(d.healthyFrom, w.clock.Now+policy.Settling)
	}
	newest := &d.spans[len(d.spans)-1]
	newest.to, newest.undoneAt = d.healthyFrom, d.undoneAt
}

// setBack gives a device that the generator's own delay or limits have kept out the same time to come back as after a fault.
func (w *Workspace) setBack(d *device) {
	d.spans, d.undoneAt = d.spans.add(newSpan(w.clock.Now, w.clock.Now, results.GeneratorDelay)), w.clock.Now
	w.prolong(d)
}

func (w *Workspace) closed(o observe.Closed) {
	d, now := &w.devices[o.Device], w.clock.Now
	d.ready = false
	switch {
	case w.delays.during(now, now) != None:
		w.setBack(d)
	case now < d.healthyFrom && d.faults == 0 && w.faultCovers(o) != None:
		d.undoneAt = now // the fault has only now cost it its connection
		w.prolong(d)
	case now < d.healthyFrom:
		w.prolong(d)
	}
}

func (w *Workspace) ready(o observe.Ready) {
	d := &w.devices[o.Device]
	d.ready, d.held = true, d.held && d.severe > 0
	if w.clock.Now < d.healthyFrom {
		w.prolong(d)
	}
}

// Arrived notes that a frame which was sent at that time has reached a device. One that was sent during a fault
// shows that the device is still working through what piled up, and one that was sent since then that it is through.
func (w *Workspace) Arrived(device int, sentAt time.Duration) {
	if d := &w.devices[device]; w.clock.Now < d.healthyFrom && d.faults == 0 {
		if w.workThrough(d, sentAt); (d.healthyFrom - d.toldHealthyFrom).Abs() > retellAfter {
			w.Tell(device)
		}
	}
}

func (w *Workspace) workThrough(d *device, sentAt time.Duration) {
	switch drainedAt := d.drainedAt; {
	case sentAt < d.undoneAt:
		w.prolong(d)
	case d.held:
		d.held = false
		w.prolong(d)
		d.drainedAt = drainedAt
	}
}

// Healthy reports whether a device has been free of faults, and of their aftermath, since that time.
func (w *Workspace) Healthy(device int, since time.Duration) bool {
	return since >= w.devices[device].healthyFrom
}

// Timed reports whether a device's frames can be held to a time limit: it is Healthy, or its newest fault only added a known delay.
func (w *Workspace) Timed(device int, since time.Duration) bool {
	all := w.devices[device].spans
	return w.Healthy(device, since) || all[len(all)-1].onlyDelays
}

// Touched reports whether a fault that does more than delay was on at some time during the device's newest connection.
func (w *Workspace) Touched(device int) bool { return w.devices[device].touched }

// Drained is when a device last had read all that a fault, or the generator's delay, had kept from it.
// It lies in the future while that is still going on.
func (w *Workspace) Drained(device int) time.Duration {
	d := &w.devices[device]
	switch n := len(w.delays); {
	case d.faults > 0:
		return clock.Never
	case n > 0:
		return max(d.drainedAt, w.delays[n-1].to)
	}
	return d.drainedAt
}

// Hindered says what, if anything, impaired a device for some part of a stretch of the clock. It does not count the excuse in the tally.
func (w *Workspace) Hindered(device int, from, to time.Duration) results.Excuse {
	return cmp.Or(w.devices[device].spans.during(from, to), w.delays.during(from, to))
}
