package membership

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
	Name:   "membership",
	Steady: func(demand.Shape) demand.Stretch { return demand.Stretch{} },
	Once: func(w demand.Shape, e scenarios.Event) demand.Stretch {
		if e.Do.Family() != scenarios.Membership {
			return demand.Stretch{}
		}
		// Each person's groups get a commit. The wraps come too slowly to count.
		people, groups := float64(e.Count), w.Subscriptions/w.Devices
		s := demand.Stretch{Work: results.Work{Commits: people * groups, Deliveries: people * w.Pairs / w.Devices}}
		if e.Do == scenarios.Join {
			s.Add(envelopes.ForecastNewcomer(w), people*float64(max(w.Scenario.Population.DevicesPerPerson, 1)))
		}
		return s
	},
	Charge: func(frame []byte) (traffic.Charge, bool) {
		_, ok := wire.As[wire.Wrap](frame)
		return traffic.Charge{Route: machine.Checked, Work: results.Work{Envelopes: 1}}, ok
	},
	Assumes: "a recovery wrap costs as much as an envelope",
}
