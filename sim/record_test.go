package sim

import (
	"os"
	"path/filepath"
	"testing"

	"wealdsim/results"
)

func TestLatenciesWaitOnDiskUntilTheRunEnds(t *testing.T) {
	out := t.TempDir()
	rec := must(open(load(t, "smoke"), Options{Virtual: true, Out: out}))
	rec.begin(0)
	rec.emit(results.Sample{Latency: map[results.Measure]results.Histogram{results.Ack: {{1000, 3}}}})
	rec.save(results.Measurements{}, "")
	if held := rec.result.Series.Points[0].Latency; held != nil {
		t.Errorf("%v is held in memory", held)
	}
	if n := must(rec.close(nil)).Series.Points[0].Latency[results.Ack].Count(); n != 3 {
		t.Errorf("the result has %d of the 3 samples", n)
	}
	if _, err := os.Stat(filepath.Join(out, "series.csv")); err != nil {
		t.Error(err)
	}
}
