package compaction

import (
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/machine"
	"wealdsim/sim/internal/protocol/wire"
)

var model = traffic.Model{
	Name:   "compaction",
	Steady: func(demand.Shape) demand.Stretch { return demand.Stretch{} },
	// This is the snapshots and checkpoints. The deletion is one statement in the database, which package size times by itself.
	Once: func(w demand.Shape, e scenarios.Event) (s demand.Stretch) {
		for _, c := range w.Classes {
			if e.Do == scenarios.Compact && (e.Channel == "" || c.Name == w.Target(e).Name) {
				s.Add(envelopes.Forecast(w, float64(e.Envelopes+1), c.Members-1, e.Size), c.Groups/w.Copies)
			}
		}
		return s
	},
	Charge: func(frame []byte) (traffic.Charge, bool) {
		_, ok := wire.As[wire.Drop](frame)
		return traffic.Charge{Route: machine.Checked, Work: results.Work{Envelopes: 1}}, ok
	},
	Assumes: "a DROP costs as much as an envelope, however much it deletes",
}
