package diagnose

import (
	"strings"
	"testing"

	"wealdsim/results"
)

func TestARelayIsMeasuredAgainstItsOwnLimits(t *testing.T) {
	for says, c := range map[string]struct {
		used  float64
		scope results.Scope
		full  bool
	}{
		"0.02 cores, of the 0.02 that it had":     {0.02, results.Scope{CPULimit: 0.02}, true},
		"throttled for 20.0 s":                    {0.2, results.Scope{CPULimit: 0.5, ThrottledSeconds: 20}, true},
		"3.00 cores, of the 16.00 that it had":    {3, results.Scope{Remote: true, CPULimit: 16}, false},
		"15.00 cores, of the 16.00 that it had":   {15, results.Scope{Remote: true, CPULimit: 16}, true},
		"3.00 cores, of a number that is not kno": {3, results.Scope{Remote: true}, false},
	} {
		s := results.Summary{Duration: 30, Machine: results.Machine{Cores: 2, Memory: 1 << 30}, Relay: &results.Usage{Scope: c.scope, PeakRSS: 1 << 30}}
		gauges := map[results.Gauge]float64{results.RelayCPU: c.used, results.GeneratorCPU: 0.02}
		q := inquiry{Result: &results.Result{Summary: s}}
		got := q.cores(Stretch{Points: []results.Sample{{Gauges: gauges}}, step: 1})
		if got.relayFull != c.full || got.generatorFull || !strings.Contains(got.String(), says) || (q.memory() == nil) != c.scope.Remote {
			t.Errorf("want %q: %#v, %s", says, got, got)
		}
	}
}
