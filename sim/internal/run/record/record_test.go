package record

import (
	"os"
	"path/filepath"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
)

func must[T interface {
	*Record | *plan.Plan | *results.Result | scenarios.Scenario
}](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestLatenciesWaitOnDiskUntilTheRunEnds(t *testing.T) {
	out := t.TempDir()
	rec := must(Open(must(plan.New(must(scenarios.Load("smoke")))), Outputs{Folder: out}))
	rec.Begin(0)
	rec.Emit(results.Sample{Latency: map[results.Measure]results.Histogram{results.Ack: {{1000, 3}}}})
	rec.Save(results.Measurements{}, "")
	if held := rec.result.Series.Points[0].Latency; held != nil {
		t.Errorf("%v is held in memory", held)
	}
	if n := must(rec.Close(nil)).Series.Points[0].Latency[results.Ack].Count(); n != 3 {
		t.Errorf("the result has %d of the 3 samples", n)
	}
	if _, err := os.Stat(filepath.Join(out, "series.csv")); err != nil {
		t.Error(err)
	}
}
