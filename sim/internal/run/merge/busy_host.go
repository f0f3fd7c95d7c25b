package merge

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/stack/host"
)

// busyHost is, for each second, the most that other work took from any one shard's machine. Shards that share a machine
// see each other as other work, so the most that such a shard ever used is taken off first.
func busyHost(shards []*results.Result, duration time.Duration) map[int]float64 {
	busy := map[int]float64{}
	for i, r := range shards {
		ours := 0.0
		for j, sibling := range shards {
			together := between(r, sibling) < duration
			if i != j && together && r.Summary.Machine == sibling.Summary.Machine {
				ours += peakCores(sibling.Series)
			}
		}
		for second, cores := range r.Measurements.BusyHost {
			if host.IsRealShare(cores-ours, r.Summary.Machine.Cores) {
				busy[second] = max(busy[second], cores-ours)
			}
		}
	}
	return busy
}

func peakCores(series results.Series) (peak float64) {
	for _, p := range series.Points {
		g := p.Gauges
		peak = max(peak, g[results.GeneratorCPU]+g[results.RelayCPU]+g[results.DatabaseCPU]+g[results.ProxyCPU]+g[results.StorageCPU])
	}
	return peak
}
