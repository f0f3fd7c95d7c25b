package chaos

import (
	"slices"
	"time"

	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/device"
)

const (
	// RestartLimit is how long past the end of its event a restart may take to stop the relay.
	RestartLimit = time.Minute
	recheckEvery = 250 * time.Millisecond
)

// restarting is the devices' side of a kill, a restart or a restore, in one workspace.
//
// A user's command may take a while to stop the relay, and a relay may close its connections one by one. The hang-ups
// are the run's doing whenever they come, so a device is under the fault until the restart has reached it. Once it is
// back it is held to every rule, unless the relay that it reached was still the one that is stopping.
type restarting struct {
	Hit
	// arrived is when the workspace first saw the relay go.
	arrived time.Duration
	// until is when the relay is due to serve again. For a restore that is not known until it has happened.
	until time.Duration
	under []bool // by device
	over  bool
}

func restart(h Hit) {
	h.Home.Clock.At(h.Start-policy.FaultLead, func() { h.beginRestart(h.end()) })
}

func (h Hit) beginRestart(until time.Duration) *restarting {
	w := h.Home
	r := &restarting{Hit: h, arrived: clock.Never, until: until, under: make([]bool, len(w.Devices))}
	for _, d := range w.Local() {
		r.put(d.Index, true)
	}
	if !slices.ContainsFunc(w.Local(), (*device.Device).Online) {
		r.arrived = w.Now() // Nobody is there to see it.
	}
	observe.On(w.Stream, func(o observe.Closed) {
		if o.By == observe.ByRelay && !r.over {
			r.arrived = min(r.arrived, w.Now())
			r.put(o.Device, true)
		}
	})
	observe.On(w.Stream, func(o observe.Ready) {
		if w.Now() >= r.until && w.Devices[o.Device].Since() >= r.arrived {
			r.put(o.Device, false)
		}
	})
	r.timeDowntime(func(device int) bool { return r.under[device] || !r.over })
	first := until + policy.FaultTail
	if until == clock.Never {
		first = w.Now() + policy.FaultTail
	}
	observe.Emit(w.Stream, observe.Restarting{Until: first})
	w.Clock.At(first, r.release)
	return r
}

// put has a device be under the fault, or no longer.
func (r *restarting) put(device int, under bool) {
	switch {
	case under == r.under[device]:
	case under:
		observe.Emit(r.Home.Stream, observe.FaultBegan{Device: device, OfRelay: true})
	default:
		observe.Emit(r.Home.Stream, observe.FaultEnded{Device: device, OfRelay: true})
	}
	r.under[device] = under
}

// release ends the fault for each device that the restart has reached, so that its return is timed, and comes back for the others.
func (r *restarting) release() {
	w := r.Home
	expired := w.Now() >= r.until+RestartLimit+policy.FaultTail
	r.over = expired || max(r.arrived-policy.FaultLead, r.until) <= w.Now()-policy.FaultTail
	for _, d := range w.Local() {
		if stillConnected := d.Online() && d.Since() < r.arrived; expired || (r.over && !stillConnected) {
			r.put(d.Index, false)
		}
	}
	if !r.over {
		observe.Emit(w.Stream, observe.Restarting{Until: w.Now() + recheckEvery})
	}
	if !r.over || slices.Contains(r.under, true) {
		w.Clock.After(recheckEvery, r.release)
	}
}
