package sim

import (
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/virtual"
)

func scenarioNamed(t *testing.T, name string) scenarios.Scenario {
	switch {
	case name == core || name == "":
		return coreScenario()
	case name[0] == '{':
		return must(scenarios.Parse("test", []byte(name)))
	}
	return load(t, name, shortened(name)...)
}

// TestPoolsOverTLS holds the tuned path to the verdicts that the pools of changed hubs get in virtual time.
func TestPoolsOverTLS(t *testing.T) {
	if os.Getenv("WEALDSIM_POOLS") == "" {
		t.Skip("it takes real time; `make pools` runs it")
	}
	var running sync.WaitGroup
	// Most of a run is waiting, so more go on at once than there are cores. A pass needs a quieter machine than a violation does.
	places := make(chan struct{}, 4)
	try := func(name, scenario string, tamper func(*virtual.Config), judge func(*testing.T, *results.Result)) {
		places <- struct{}{}
		running.Go(func() {
			defer func() { <-places }()
			t.Run(name, func(t *testing.T) {
				s := scenarioNamed(t, scenario)
				_, opts := serveFor(t, s, tamper, true)
				if err := Check(s, opts); err != nil {
					t.Skip("a hub in this process cannot be restarted or aged: ", err)
				}
				judge(t, must(Run(t.Context(), s, opts)))
			})
		})
	}
	for name, tamper := range legalHubs {
		try(name, core, tamper, func(t *testing.T, r *results.Result) { wantVerdict(t, r, results.Pass) })
		time.Sleep(17 * time.Second) // so that their floods do not coincide
	}
	running.Wait()
	places = make(chan struct{}, 10)
	for _, hub := range brokenHubs {
		try(hub.name, hub.scenario, hub.tamper, func(t *testing.T, r *results.Result) {
			if c := checkNamed(r, hub.caught); !slices.Contains(failures(r), hub.caught) {
				t.Errorf("%s is %s (%s), and the run is %s: %v", hub.caught, c.Verdict, c.Detail, r.Summary.Verdict, r.Summary.Reasons)
			}
		})
	}
	running.Wait()
}
