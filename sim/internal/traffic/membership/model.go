package membership

import (
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/demand"
	"wealdsim/sim/internal/traffic"
	"wealdsim/sim/internal/wire"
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
		return demand.Stretch{Work: results.Work{Commits: people * groups, Deliveries: people * w.Pairs / w.Devices}}
	},
	Charge: func(frame []byte, c *results.Costs) (traffic.Charge, bool) {
		_, ok := wire.As[wire.Wrap](frame)
		return traffic.Charge{Route: traffic.Checked, Relay: c.Relay.Envelope, Database: c.Database.Envelope}, ok
	},
	Assumes: "a recovery wrap costs as much as an envelope",
}
