package verdict

import (
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/calibration"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/forecast"
)

// Scale adds what a run that was slowed would have taken at full speed, if it reached its end.
func Scale(s *results.Summary, run scenarios.Scenario) {
	if run.Slow > 1 && !s.Partial {
		s.Scaled = scale(s, run)
		s.Notes = append(s.Notes, s.Scaled.String())
	}
}

// scale adds to what was measured the work that slowing took away. So whatever was not slowed, such as a join, counts once.
func scale(s *results.Summary, run scenarios.Scenario) *results.Scaled {
	whole, measured := forecast.Of(run.Stated()).Mean(), s.Work()
	var spared demand.Stretch
	spared.Add(whole, 1)
	spared.Add(forecast.Of(run).Mean(), -1)
	work := measured.Plus(spared.Work, 1)
	each := func(c results.Counter) float64 { return float64(s.Counters[c]) / s.Duration }
	full := &results.Scaled{
		Factor: int(run.Slow), BytesIn: work.BytesIn + each(results.FileBytesUploaded) + spared.FilesStored,
		BytesOut: work.BytesOut + each(results.FileBytesDownloaded) + spared.FileBytes - spared.FilesStored, BytesStored: whole.BytesStored + whole.FilesStored,
	}
	if s.Relay == nil {
		return full
	}
	costs := calibration.BuiltIn()
	takes := costs.Busy
	if s.Database != nil && !s.Modelled() {
		takes = costs.CoresUsed // the real relay takes more for each frame when it has time to spare
	}
	cores := results.Trial{Seconds: s.Duration, Relay: s.Relay, Database: s.Database, Proxy: s.Proxy, Storage: s.Storage}.Cores()
	full.Cores = new(cores * takes(work) / takes(measured))
	return full
}
