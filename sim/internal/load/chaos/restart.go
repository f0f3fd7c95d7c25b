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

// restarting is the devices' side of a kill or a restart, in one workspace.
//
// A user's command may take a while to stop the relay, and a relay may close its connections one by one. The hang-ups
// are the run's doing whenever they come, so a device stays under the fault until the restart has reached it.
type restarting struct {
	Hit
	// arrived is when the workspace first saw the relay go.
	arrived time.Duration
	over    []bool // by device
}

func restart(h Hit) {
	h.Home.Clock.At(h.Start-policy.FaultLead, func() {
		r := &restarting{Hit: h, arrived: clock.Never, over: make([]bool, len(h.Home.Devices))}
		r.begin()
	})
}

func (r *restarting) begin() {
	w := r.Home
	for _, d := range w.Local() {
		observe.Emit(w.Stream, observe.FaultBegan{Device: d.Index, OfRelay: true})
	}
	arrive := func() { r.arrived = min(r.arrived, w.Now()) }
	if !slices.ContainsFunc(w.Local(), (*device.Device).Online) {
		arrive() // Nobody is there to see it.
	}
	observe.On(w.Stream, func(o observe.Closed) {
		if o.By == observe.ByRelay {
			arrive()
		}
	})
	r.timeDowntime(func(device int) bool { return !r.over[device] })
	w.Clock.At(r.end()+policy.FaultTail, r.release)
}

// release ends the fault for each device that the restart has reached, and comes back for the others.
func (r *restarting) release() {
	w := r.Home
	expired := w.Now() >= r.end()+RestartLimit+policy.FaultTail
	settled := r.arrived <= w.Now()-policy.FaultTail+policy.FaultLead
	for _, d := range w.Local() {
		stillConnected := d.Online() && d.Since() < r.arrived
		if !r.over[d.Index] && (expired || (settled && !stillConnected)) {
			r.over[d.Index] = true
			observe.Emit(w.Stream, observe.FaultEnded{Device: d.Index, OfRelay: true})
		}
	}
	if from, to := w.Layout.Held(); slices.Contains(r.over[from:to], false) {
		w.Clock.After(recheckEvery, r.release)
	}
}
