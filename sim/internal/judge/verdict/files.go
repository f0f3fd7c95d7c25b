package verdict

import (
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// fileUpkeep is nil for a run in which no file was uploaded.
func fileUpkeep(m results.Measurements, p *plan.Plan) *results.FileUpkeep {
	if m.Counters[results.FilesUploaded] == 0 {
		return nil
	}
	s, rate := p.Scenario.Stated(), 0.0
	for _, w := range p.Workspaces {
		rate = max(rate, slices.Max(p.FileRates(w)))
	}
	f := &results.FileUpkeep{
		Costs: m.Lists.Costs(), Longest: m.Lists.Longest, Limit: wire.MaxManifest, Refused: m.Counters[results.ManifestsFull],
		Busiest: int(plan.FilesAt(s, rate, s.Aged().D())), FullInMonth: plan.MonthOfFiles(s, rate, wire.MaxManifest),
	}
	if p.Scenario.TestsJanitor() {
		f.Janitor = &results.Janitor{
			Interval:  s.Relay.Janitor().Seconds(),
			Collected: m.Counters[results.UploadsCollected] > 0, Outlasted: m.Counters[results.ClaimsOutlasted] > 0,
		}
	}
	return f
}
