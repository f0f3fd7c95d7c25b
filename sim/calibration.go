package sim

import (
	"embed"
	"encoding/json"

	"wealdsim/results"
	"wealdsim/sim/internal/virtual"
)

//go:embed calibrations
var calibrations embed.FS

// OpenCalibration reads a capacity search: one that is built in, such as wealdrelay-0.1.27, or else the one in that folder.
func OpenCalibration(nameOrDir string) (*results.Capacity, error) {
	if stored, err := calibrations.ReadFile("calibrations/" + nameOrDir + ".json"); err == nil {
		var c results.Capacity
		return &c, json.Unmarshal(stored, &c)
	}
	return results.OpenCapacity(nameOrDir)
}

// describeModel adds up what the modelled relay used, and says whether the run asked more of it than was measured.
func describeModel(rec *record, m *virtual.Machine) {
	s, series := &rec.result.Summary, rec.result.Series
	relay, database := results.Usage{Cores: m.Cores}, results.Usage{}
	for _, p := range series.Points {
		if p.Second < 0 || float64(p.Second) >= s.Duration {
			continue
		}
		step := float64(series.Step)
		relay.CPUSeconds, database.CPUSeconds = relay.CPUSeconds+step*p.Gauges[results.RelayCPU], database.CPUSeconds+step*p.Gauges[results.DatabaseCPU]
		relay.PeakRSS, database.PeakRSS = max(relay.PeakRSS, int64(p.Gauges[results.RelayMemory])), max(database.PeakRSS, int64(p.Gauges[results.DatabaseMemory]))
	}
	if s.Relay = &relay; database.PeakRSS > 0 {
		s.Database = &database
	}
	if s.Extrapolated = m.Cores > m.Costs.Cores || s.Work().Beyond(m.Costs.Measured); s.Extrapolated {
		rec.note("These figures are extrapolated: the run has more load, or more cores, than the calibration measured.")
	}
}
