package cursors

import (
	"fmt"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/model/demand"
)

var model = traffic.Model{
	Name: "cursors",
	Steady: func(w demand.Shape) demand.Stretch {
		c := w.Scenario.Cursors
		if c == nil {
			return demand.Stretch{}
		}
		return beats.Forecast(w, w.Devices*float64(c.Share)*min(float64(c.Rate), beats.MostPerSecond), w.ChannelFanOut, 0)
	},
	Describe: func(s scenarios.Scenario) string {
		if s.Cursors == nil {
			return ""
		}
		return fmt.Sprintf("%s of the devices send %s cursors.", s.Cursors.Share, s.Cursors.Rate)
	},
	Invent: func(d traffic.Dice, s *scenarios.Scenario) {
		if d.IntN(6) == 0 {
			s.Cursors = &scenarios.Cursors{Share: 0.1, Rate: traffic.Pick[scenarios.Rate](d, 0.5, 10)}
		}
	},
	Omit: func(s *scenarios.Scenario) { s.Cursors = nil },
}
