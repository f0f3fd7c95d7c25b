package chaos

import (
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
)

// progress is how far a device has come through one restart of the relay.
type progress uint8

const (
	untouched progress = iota
	dropped
	returned
	back
)

// timeDowntime tallies how the workspace's devices get through a restart. covers says whether
// the restart accounts for a connection that the relay has just ended. A device counts once.
func (h Hit) timeDowntime(covers func(device int) bool) {
	w, event := h.Home, slices.Index(h.Home.Plan.Scenario.Events, h.Event)
	devices := make([]progress, len(w.Devices))
	advance := func(device int, to progress, seen results.Downtime) {
		if devices[device] == to-1 {
			devices[device] = to
			w.Tally.Downtime(event, seen)
		}
	}
	now := func() float64 { return w.Tally.Seconds(w.Now()) }
	observe.On(w.Stream, func(o observe.Closed) {
		if o.By == observe.ByRelay && covers(o.Device) {
			advance(o.Device, dropped, results.Downtime{Dropped: 1, FirstDropped: now()})
		}
	})
	observe.On(w.Stream, func(o observe.Connected) {
		advance(o.Device, returned, results.Downtime{Returned: 1, FirstReturned: now()})
	})
	observe.On(w.Stream, func(o observe.Ready) { advance(o.Device, back, results.Downtime{Back: 1, LastBack: now()}) })
}

// forWorkspace carries out an event that hits every device once for the whole workspace, or for each of its shards.
func forWorkspace(fault func(Hit)) func(Hit) {
	return func(h Hit) {
		if h.Device == h.Home.Local()[0] {
			fault(h)
		}
	}
}
