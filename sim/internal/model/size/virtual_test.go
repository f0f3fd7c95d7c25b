package size

import (
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
	"wealdsim/sim/internal/model/calibration"
)

func runVirtual(t *testing.T, s scenarios.Scenario, cores int) results.Summary {
	t.Helper()
	r, err := sim.Run(t.Context(), s, sim.Options{Virtual: true, Calibration: calibration.Name, Cores: cores})
	if err != nil {
		t.Fatal(err)
	}
	return r.Summary
}

func TestVirtualTimePassesWhatTheFormSaysWouldPass(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"company",
		"{age: 0s, duration: 20s, population: {devices: 300, one_workspace: yes}}",
		"{duration: 30s, population: {devices: 50, one_workspace: yes, history: 20000}, service: {return: 5s}, writers: {rate: 1/s}, events: [{at: 5s, for: 2s, do: drop}]}",
	} {
		a := sized(t, builtIn(t), Question{}, text)
		edge := float64(largest(2000, func(devices int) bool { return a.fleet.of(a.written.WithDevices(devices)).passes(1) }))
		for times, want := range map[float64]results.Verdict{0.9: results.Pass, 1.25: results.Fail} {
			if s := runVirtual(t, a.written.WithDevices(int(times*edge)), 1); s.Verdict != want {
				t.Errorf("%s should pass with up to %g devices, and %d give %s: %v", text, edge, s.Devices, s.Verdict, s.Reasons)
			}
		}
	}
}

func TestVirtualTimeRestartsAsQuicklyAsTheFormSays(t *testing.T) {
	t.Parallel()
	for text, cores := range map[string]int{
		"{age: 6mo, population: {people: 30, devices_per_person: 2, channels: [{open: yes, rate: 60/h}]}, writers: {rate: 1/h}, attestations: yes, commits: {rate: 1/day}}": 1,
		"{population: {devices: 200, one_workspace: yes, history: 100000}, writers: {rate: 1/min}}":                                                                         2,
		"{age: 0s, population: {devices: 400, one_workspace: yes}, writers: {rate: 1/h}, attestations: yes}":                                                                1,
	} {
		f := sized(t, builtIn(t), usual, text).fleet
		s := runVirtual(t, f.withRestart(float64(cores)), cores)
		if back := s.Restarts[0]; back.AllBack == nil || !near(*back.AllBack-*back.Outage, f.restart.seconds(float64(cores)), 0.33) {
			t.Errorf("%s: the form says %.1f s, and virtual time %s", text, f.restart.seconds(float64(cores)), back)
		}
	}
}
