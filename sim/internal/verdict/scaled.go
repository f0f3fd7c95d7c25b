package verdict

import (
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/calibration"
)

// Scale adds what a run that was slowed would have taken at full speed, if it reached its end.
func Scale(s *results.Summary, run scenarios.Scenario) {
	if run.Slow > 1 && !s.Partial {
		s.Scaled = scale(s, run)
		s.Notes = append(s.Notes, s.Scaled.String())
	}
}

func scale(s *results.Summary, run scenarios.Scenario) *results.Scaled {
	n, w := float64(run.Slow), s.Work()
	files := n
	// A run shares one file however low their rate is, and that one may stand for no more at full speed.
	if f := run.Stated().Files; f != nil && s.Counters[results.FilesShared] == 1 {
		files = max(float64(f.Rate)*float64(s.Devices)*s.Duration, 1)
	}
	full := &results.Scaled{
		Factor: int(run.Slow), BytesIn: n*w.BytesIn + files*float64(s.Counters[results.FileBytesUploaded])/s.Duration,
		BytesOut: n*w.BytesOut + files*float64(s.Counters[results.FileBytesDownloaded])/s.Duration,
	}
	// All that devices send is stored, but for their beats.
	full.BytesStored = max(full.BytesIn-n*w.Beats*ordinaryBeat, 0)
	if s.Relay == nil {
		return full
	}
	cores := results.Trial{Seconds: s.Duration, Relay: s.Relay, Database: s.Database, Proxy: s.Proxy, Storage: s.Storage}.Cores()
	// The real relay takes more CPU for each frame when it has time to spare, which it has less of at full speed.
	if costs := calibration.BuiltIn(); s.Database != nil && !s.Modelled() {
		full.Cores = new(costs.Seen(n * costs.IfBusy(cores)))
	} else {
		full.Cores = new(n * cores)
	}
	return full
}

// ordinaryBeat is the bytes of a frame that holds one.
const ordinaryBeat = 230
