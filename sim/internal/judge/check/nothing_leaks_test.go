package check

import (
	"math"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
)

func TestOnlyGrowthThatGoesOnIsALeak(t *testing.T) {
	const mib = 1 << 20
	soak, err := scenarios.Load("soak")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		gauge results.Gauge
		level func(done float64) float64 // by the share of the load that is done
		want  results.Verdict
	}{
		"from 23 to 506 MiB":      {results.RelayMemory, func(done float64) float64 { return (23 + 483*done) * mib }, results.Fail},
		"a leak under a sawtooth": {results.RelayMemory, func(done float64) float64 { return (23 + 40*done + math.Mod(9000*done, 90)) * mib }, results.Fail},
		"descriptors":             {results.RelayFiles, func(done float64) float64 { return 500 + 400*done }, results.Fail},
		"threads":                 {results.RelayThreads, func(done float64) float64 { return 4 + 100*done }, results.Fail},
		"a cache that fills":      {results.RelayMemory, func(done float64) float64 { return (500 - 480*math.Exp(-4*done)) * mib }, results.Pass},
		"a slow creep":            {results.RelayMemory, func(done float64) float64 { return (100 + 10*done) * mib }, results.Pass},
		"one step":                {results.RelayMemory, func(done float64) float64 { return (23 + 200*math.Round(done)) * mib }, results.Pass},
		"read for only a while":   {results.RelayMemory, func(done float64) float64 { return max(0.5-done, 0) * mib }, results.NotExercised},
	} {
		seconds := soak.Duration.D().Seconds()
		series := results.NewSeries(seconds)
		for second := range int(seconds) {
			series.Add(results.Sample{Second: second, Gauges: map[results.Gauge]float64{c.gauge: c.level(float64(second) / seconds)}})
		}
		r := &results.Result{Series: series, Summary: results.Summary{Relay: &results.Usage{}}}
		Growth(r, soak)
		if got := Judge(results.NothingLeaks, r.Measurements); got.Verdict != c.want {
			t.Errorf("%s: %s, %s", name, got.Verdict, got.Detail)
		}
		// Memory that holds a backlog is not shown to have leaked.
		r.Measurements.Histograms = map[results.Measure]results.Histogram{results.Delivery: {{30e6, 100}}}
		Growth(r, soak)
		if got := Judge(results.NothingLeaks, r.Measurements); (got.Verdict == results.Inconclusive) != (c.want == results.Fail && c.gauge == results.RelayMemory) {
			t.Errorf("%s, with a backlog: %s, %s", name, got.Verdict, got.Detail)
		}
	}
}

func TestALoadThatChangesHasNoRounds(t *testing.T) {
	for _, events := range []string{
		"[]", "[{at: 0s, for: 30s, do: churn, rate: 1/min}]",
		"[{at: 0s, for: 1m, do: churn, rate: 1/min}, {at: 0s, for: 1m, do: ramp-up}]",
		"[{at: 0s, for: 1m, do: churn, rate: 1/min}, {at: 0s, for: 1m, do: stall}]",
		"[{at: 0s, for: 1m, do: churn, rate: 1/min}, {at: 0s, for: 1m, do: envelope-burst, rate: 1/s, ramp_to: 9/s}]",
	} {
		if s, err := scenarios.Parse("test", []byte("{duration: 1m, events: "+events+"}")); err != nil || repeatsItself(s) {
			t.Errorf("%s: %v", events, err)
		}
	}
}
