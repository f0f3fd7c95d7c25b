package sim

import (
	"os"
	"slices"
	"testing"

	"wealdsim/results"
)

func realRelay(t testing.TB) string {
	t.Helper()
	path := os.Getenv("WEALDRELAY_BIN")
	if path == "" {
		t.Skip("WEALDRELAY_BIN does not name a wealdrelay 0.1.27 to test against")
	}
	return path
}

// ruleVerdicts leaves out the checks whose verdicts depend on latency.
func ruleVerdicts(r *results.Result) (all []string) {
	for _, c := range r.Summary.Checks {
		if c.Name != results.NoStarvation && c.Name != results.SlowIsIsolated {
			all = append(all, string(c.Name)+": "+string(c.Verdict))
		}
	}
	return all
}

func TestWealdrelayProfileAgreesWithTheRealRelay(t *testing.T) {
	real := runNamed(t, "", Options{Target: Target{RelayBin: realRelay(t)}})
	model := runNamed(t, "", Options{Virtual: true, Target: Target{HubProfile: "wealdrelay"}})
	if got, want := ruleVerdicts(real), ruleVerdicts(model); !slices.Equal(got, want) {
		t.Errorf("the real relay gives\n%v\nand the profile\n%v", got, want)
	}
	if got, want := cellsOf(real), cellsOf(model); !slices.Equal(got, want) {
		t.Errorf("the real relay has the cells\n%v\nand the profile\n%v", got, want)
	}
}

func TestRealRelayLosesNothingThroughFaults(t *testing.T) {
	r := runText(t, Options{Target: Target{RelayBin: realRelay(t)}}, `
duration: 25s
drain: 60s
population: {devices: 50, history: 300}
writers: {rate: 2/s}
require: no-silent-loss
events:
  - {at: 3s, for: 1s, do: kill-relay}
  - {at: 10s, for: 2s, do: pause-database}
  - {at: 17s, for: 1s, do: restart-database}`)
	if wantVerdict(t, r, results.Pass); r.Summary.Counters[results.Reconnects] < 50 {
		t.Errorf("only %d reconnects", r.Summary.Counters[results.Reconnects])
	}
}
