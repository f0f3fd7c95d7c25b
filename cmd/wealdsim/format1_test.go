package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"wealdsim/internal/compare"
	"wealdsim/results"
)

// The folders measured, search and baseline in format1 were written by commit a985197, with these commands:
//
//	wealdsim run smoke --devices 10 --duration 3s --out measured
//	wealdsim capacity smoke --min-devices 200 --max-devices 200 --duration 3s --out search
//	wealdsim run smoke --virtual --calibration wealdrelay-0.1.27 --devices 10 --duration 3s \
//		--set writers.share=100% --set writers.rate=5/s --repeat 6 --out baseline
//
// Only the files that are read back are kept. scripts/format1.txtar gives the same folders to the commands.
const format1 = "testdata/format1"

// leaves adds each value of a JSON document to all, under its path.
func leaves(all map[string]string, path string, document json.RawMessage) {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	if json.Unmarshal(document, &object) != nil && json.Unmarshal(document, &list) != nil {
		all[path] = string(document)
	}
	for key, value := range object {
		leaves(all, path+"."+key, value)
	}
	for i, value := range list {
		leaves(all, fmt.Sprintf("%s[%d]", path, i), value)
	}
}

// holdsWhole requires every value in a stored file, but for zeros, to be in what was opened from it.
func holdsWhole[T results.Summary | results.Measurements | results.Capacity](t *testing.T, opened T, file string) {
	t.Helper()
	stored, err := os.ReadFile(filepath.Join(format1, file))
	if err != nil {
		t.Fatal(err)
	}
	again, err := json.Marshal(opened)
	if err != nil {
		t.Fatal(err)
	}
	want, got := map[string]string{}, map[string]string{}
	leaves(want, "", stored)
	leaves(got, "", again)
	for path, value := range want {
		if got[path] != value && value != "0" {
			t.Errorf("%s: %s is %s, and was stored as %s", file, path, got[path], value)
		}
	}
}

func TestAStoredResultOpensWhole(t *testing.T) {
	r, err := results.Open(filepath.Join(format1, "measured"))
	if err != nil {
		t.Fatal(err)
	}
	holdsWhole(t, r.Summary, "measured/summary.json")
	holdsWhole(t, r.Measurements, "measured/histograms.json")
	s, beats := r.Summary, int64(0)
	for _, p := range r.Series.Points {
		beats += p.Counts[results.BeatsDelivered]
	}
	if s.Verdict != results.Pass || len(s.Checks) != 12 || s.Relay.PeakRSS != 28_852_224 || s.Generator.PeakRSS != 31_916_032 {
		t.Errorf("%+v", s)
	}
	if median := r.Measurements.Histograms[results.Ack].Percentile(50); median.Microseconds() != 3103 || beats != 144 {
		t.Errorf("the median ack is %v, and the series has %d beats", median, beats)
	}
}

func TestAStoredSearchOpensWhole(t *testing.T) {
	for dir, answer := range map[string]string{"search": "Capacity: at least 200 devices.", "capacity": "Capacity: 9,721 devices."} {
		c, err := results.OpenCapacity(filepath.Join(format1, dir))
		if err != nil {
			t.Fatal(err)
		}
		holdsWhole(t, *c, dir+"/capacity.json")
		if c.Answer() != answer || len(c.CostRuns) != 5 || c.Costs.Relay.Envelope == 0 {
			t.Errorf("%s: %s %+v", dir, c.Answer(), c)
		}
	}
}

func TestANewRunIsComparedWithAStoredBaseline(t *testing.T) {
	t.Parallel()
	stored, _ := filepath.Abs(format1)
	baseline := filepath.Join(stored, "baseline")
	runs, err := compare.Open(baseline)
	if err != nil || len(runs) != 6 {
		t.Fatalf("%d runs: %v", len(runs), err)
	}
	for i, r := range runs {
		holdsWhole(t, r.Summary, fmt.Sprintf("baseline/repeat-%02d/summary.json", i+1))
	}

	// The folder capacity has the costs that the baseline was made with.
	repeats := wealdsim(t, with("run", "smoke", "--virtual", "--calibration", filepath.Join(stored, "capacity"), "--devices", "10",
		"--duration", "3s", "--set", "writers.share=100%", "--set", "writers.rate=5/s", "--repeat", "6", "--out", "out")).exits(0)
	compared := wealdsim(t, with("compare", baseline, filepath.Join(repeats.cmd.Dir, "out"), "--out", "out")).exits(0, "PASS")
	var c results.Comparison
	written, err := os.ReadFile(filepath.Join(compared.cmd.Dir, "out", "comparison.json"))
	if err = errors.Join(err, json.Unmarshal(written, &c)); err != nil {
		t.Fatal(err)
	}
	var gates []string
	for _, f := range c.Figures {
		if f.Gates && f.Verdict == results.Same && len(f.Base) == 6 && len(f.New) == 6 {
			gates = append(gates, f.Name)
		}
	}
	if !slices.Equal(gates, []string{"ack.p50", "ack.p99", "delivery.p50", "delivery.p99", "relay_cpu_per_delivery", "relay_peak_memory"}) || c.Figures[0].Base[0] != 1.948 {
		t.Errorf("%+v", c)
	}
}
