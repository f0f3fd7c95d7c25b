package plan

import (
	"slices"

	"wealdsim/scenarios"
)

// Has reports whether the scenario has an event of that kind.
func (p *Plan) Has(kind scenarios.Kind) bool {
	return slices.ContainsFunc(p.Scenario.Events, func(e scenarios.Event) bool { return e.Do == kind })
}

// Stalls reports whether a probe stalls among that flood, with one of those things tried meanwhile.
func (p *Plan) Stalls(among scenarios.Flood, trials ...scenarios.Trial) bool {
	return slices.ContainsFunc(p.Scenario.Events, func(e scenarios.Event) bool {
		return e.Do == scenarios.StallProbe && e.Among == among && slices.Contains(trials, e.Meanwhile)
	})
}
