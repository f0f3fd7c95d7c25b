package attestations

import (
	"fmt"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/model/demand"
)

var model = traffic.Model{
	Name: "attestations", Unattended: true,
	Steady: func(w demand.Shape) (s demand.Stretch) {
		if a := w.Scenario.Attestations; a != nil {
			s.Add(fromEach(w), 1/a.Every.D().Seconds())
		}
		return s
	},
	Connecting: fromEach,
	Describe: func(s scenarios.Scenario) string {
		if s.Attestations == nil {
			return ""
		}
		return fmt.Sprintf("Every device writes an attestation of %s to the root group on connecting, and every %s.", s.Attestations.Size, s.Attestations.Every)
	},
	Invent: func(d traffic.Dice, s *scenarios.Scenario) {
		if d.IntN(4) == 0 {
			s.Attestations = &scenarios.Attestations{Every: d.Seconds(10, 900), Size: traffic.Pick[scenarios.Size](d, 200, 2048)}
		}
	},
	Omit: func(s *scenarios.Scenario) { s.Attestations = nil },
}

// fromEach is the work of one attestation from every device.
func fromEach(w demand.Shape) demand.Stretch {
	if w.Scenario.Attestations == nil {
		return demand.Stretch{}
	}
	return envelopes.Forecast(w, w.Devices, w.Colleagues(), w.Scenario.Attestations.Size)
}
