package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"wealdsim/internal/display"
	"wealdsim/internal/terminal"
	"wealdsim/plots"
	"wealdsim/results"
)

// FuzzStoredRun holds that a result folder is either refused, or can be printed and drawn.
func FuzzStoredRun(f *testing.F) {
	const sample = `{"second":0,"gauges":{"devices_online":2},"latency":{"ack":[[5,1]]},"seen":{"1":1}}` + "\n" + `{"second":3}`
	for _, summary := range []string{
		`{"format":1,"verdict":"fail","checks":[{"name":"no-silent-loss","verdict":"fail"}]}`,
		`{"format":1,"verdict":"pass","duration_s":-3600}`,
		`{"format":1,"duration_s":5,"devices":-2,"events":[{"start_s":4,"end_s":-1e300,"fault":true,"reconnected_after_s":1e300,"toll":{}}],"restarts":[{"event":7}]}`,
		`{"format":1,"verdict":"fail","diagnosis":{"at_s":1e300},"upgrade":{"event":-1},"cells":[{}],"promises":[{}],` +
			`"checks":[{"verdict":"fail","witnesses":[{"at_s":-1e300,"frames":[{"at_s":1e300},{}]}]}]}`,
	} {
		f.Add(summary, `{"histograms":{"ack/calm":[[0,-1],[9223372036854775807,3]]}}`, sample)
	}
	f.Fuzz(func(t *testing.T, summary, measurements, series string) {
		dir := t.TempDir()
		for name, text := range map[string]string{"summary.json": summary, "histograms.json": measurements, "series.jsonl": series, "scenario.yaml": ""} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		r, err := results.Open(dir)
		if err != nil {
			return
		}
		terminal.Answer(io.Discard, display.OfRun(r.Summary))
		if err := plots.Report(dir, r); err != nil {
			t.Errorf("it was opened, and cannot be drawn: %v", err)
		}
	})
}

// FuzzStoredSearch holds the same of a capacity search.
func FuzzStoredSearch(f *testing.F) {
	stored, err := os.ReadFile(filepath.Join("testdata", "format1", "capacity", results.CapacityFile))
	var compact bytes.Buffer
	if err != nil || json.Compact(&compact, stored) != nil {
		f.Fatal(err)
	}
	f.Add(compact.String())
	f.Add(`{"format":1}`)
	f.Add(`{"format":1,"max_load":-1,"costs":{},"trials":[{"load":-5,"verdict":"pass"},{"load":1e300,"verdict":"fail"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, results.CapacityFile), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := results.OpenCapacity(dir)
		if err != nil {
			return
		}
		terminal.Answer(io.Discard, display.OfCapacity(c))
		if err := plots.Capacity(dir, c); err != nil {
			t.Errorf("it was opened, and cannot be drawn: %v", err)
		}
	})
}
