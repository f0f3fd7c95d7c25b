package chaos

import (
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/traffic"
)

// Restore puts a workspace under a restore that is about to stop the relay. Nobody knows beforehand when a restore
// begins or ends, so the engine says. The function returned is to be called when the relay serves again.
//
// The kinds of traffic can take their logs back only while no device is connected. So a device that loses its connection makes
// no other until then, and afterwards waits as long as it would have between two attempts.
func Restore(w *traffic.Workspace, e scenarios.Event) (ended func()) {
	r, began := Hit{Event: e, Home: w}.beginRestart(clock.Never), w.Now()
	var held members.Set
	hold := func(d *device.Device) {
		if r.until == clock.Never && !held.Has(d.Index) && !d.Departed() {
			held.Add(d.Index)
			d.Leave(device.Reset)
		}
	}
	for _, d := range w.Standing() {
		if !d.Online() {
			hold(d)
		}
	}
	observe.On(w.Stream, func(o observe.Closed) { hold(w.Devices[o.Device]) })
	return func() {
		for _, d := range w.Standing() {
			hold(d) // A device that has stopped reading must not go on to read what the old relay sent.
		}
		r.until = w.Now()
		observe.Emit(w.Stream, observe.Restored{})
		for i := range held.All {
			d := w.Devices[i]
			// The lead lets every shard hear that the restore is over before any of them sends.
			w.Clock.After(2*policy.FaultLead+d.Backoff(uint8(min(2+(w.Now()-began)/time.Second, 8))), func() {
				if !d.Departed() && !w.Halted {
					d.Return()
				}
			})
		}
	}
}
