package sim

import (
	"math"
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
)

func TestASlowedRunKeepsEveryDeviceAndRowAndScalesBackUp(t *testing.T) {
	t.Parallel()
	run := func(slow string) results.Summary {
		s, err := scenarios.Parse("test", []byte(`{slow: `+slow+`, age: 1h, duration: 200s, population: {devices: 100, channels: [{count: 5, size: 10, rate: 1/s}]},
  writers: {rate: 30/min}}`))
		if err != nil {
			t.Fatal(err)
		}
		r, err := Run(t.Context(), s, Options{Virtual: true})
		if err != nil {
			t.Fatal(err)
		}
		return r.Summary
	}
	full, slowed := run("1"), run("5")
	if rows := float64(slowed.Counters[results.ReconRows]) / float64(full.Counters[results.ReconRows]); slowed.Devices != 100 || rows < 0.5 {
		t.Errorf("%d devices, whose RECONs read %.2f as many rows", slowed.Devices, rows)
	}
	if got := full.Work().Deliveries / slowed.Work().Deliveries; math.Abs(got-5) > 0.25 {
		t.Errorf("the deliveries are %.2f times fewer", got)
	}
	if full.Scaled != nil || math.Abs(slowed.Scaled.BytesOut/full.Work().BytesOut-1) > 0.05 || !strings.Contains(strings.Join(slowed.Notes, " "), "do not scale") {
		t.Errorf("%+v, against %+v: %v", slowed.Scaled, full.Work(), slowed.Notes)
	}
}

func TestOnlyWhatWasSlowedIsScaledBackUp(t *testing.T) {
	t.Parallel()
	run := func(slow string) results.Summary {
		return runNamed(t, "team", Options{Virtual: true, Calibration: "wealdrelay-0.1.27"}, "age=2mo", "slow="+slow).Summary
	}
	full, slowed := run("1"), run("10")
	cores := results.Trial{Seconds: full.Duration, Relay: full.Relay, Database: full.Database, Proxy: full.Proxy, Storage: full.Storage}.Cores()
	if got := *slowed.Scaled.Cores; math.Abs(got/cores-1) > 0.1 {
		t.Errorf("scaled up it takes %.2f cores, and at full speed %.2f", got, cores)
	}
}
