package fleet

import (
	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
)

// timeArrivals times the two stages in which a device of the population arrives: it connects, and then it catches up.
func (w *workspace) timeArrivals() {
	if w.Layout.Probe != nil {
		return
	}
	behind := 0 // devices that have been authenticated, and have never caught up
	observe.On(w.Stream, func(o observe.Connected) {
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
