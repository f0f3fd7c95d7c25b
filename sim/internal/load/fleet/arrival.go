package fleet

import (
	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/members"
)

// timeArrivals times the two stages in which a device of the population arrives: it connects, and then it catches up.
func (w *workspace) timeArrivals() {
	if w.Layout.Probe != nil {
		return
	}
	behind := 0 // devices that have been authenticated, and have never caught up
	// Nobody writes on a device that has never been connected, so no write is timed from before it could be sent.
	var arriving members.Set
	observe.On(w.Stream, func(o observe.Arriving) {
		arriving.Add(o.Device)
		w.Absent[o.Device]++
	})
	observe.On(w.Stream, func(o observe.Connected) {
		if arriving.Remove(o.Device) {
			w.Absent[o.Device]--
		}
		w.Tally.Time(results.Connect, o.Took)
		if !o.Again {
			behind++
		}
	})
	observe.On(w.Stream, func(o observe.Ready) {
		w.Tally.Time(results.CatchUp, o.Took)
		w.Tally.Count(results.CatchUps, 1)
		if o.First {
			behind--
		}
	})
	observe.On(w.Stream, func(observe.Ended) { w.Tally.Count(results.NeverCaughtUp, behind) })
}
