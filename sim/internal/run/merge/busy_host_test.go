package merge

import (
	"maps"
	"testing"
	"time"

	"wealdsim/results"
)

func TestShardsAreNotEachOthersBusyHost(t *testing.T) {
	// Each shard uses one core at its peak.
	shard := func(cpu string, started int64, busy map[int]float64) *results.Result {
		return &results.Result{
			Summary:      results.Summary{Started: time.Unix(started, 0), Machine: results.Machine{CPU: cpu, Cores: 2}},
			Series:       results.Series{Points: []results.Sample{{Gauges: map[results.Gauge]float64{results.GeneratorCPU: 0.25, results.RelayCPU: 0.75}}}},
			Measurements: results.Measurements{BusyHost: busy},
		}
	}
	first, apart := shard("a", 0, map[int]float64{3: 1, 4: 1.5}), map[int]float64{3: 1, 4: 1.5, 5: 1}
	for name, c := range map[string]struct {
		cpu     string
		started int64
		want    map[int]float64
	}{
		"together on one machine": {"a", 1, map[int]float64{4: 0.5}},
		"in turns":                {"a", 60, apart},
		"on two machines":         {"b", 1, apart},
	} {
		shards := []*results.Result{first, shard(c.cpu, c.started, map[int]float64{4: 1, 5: 1})}
		if got := busyHost(shards, 20*time.Second); !maps.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}
