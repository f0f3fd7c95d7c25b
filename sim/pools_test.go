package sim

import (
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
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
	// Most of a run is waiting, so more go on at once than there are cores. Those that judge latency come first,
	// fewer at a time and further apart, so that their floods do not coincide.
	places, apart := make(chan struct{}, 4), 17*time.Second
	try := func(name, scenario string, tamper func(*virtual.Config), judge func(*testing.T, *results.Result)) {
		places <- struct{}{}
		defer time.Sleep(apart)
		running.Go(func() {
			defer func() { <-places }()
			t.Run(name, func(t *testing.T) {
				if why, skipped := notOnSockets[name]; skipped {
					t.Skip(why)
				}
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
	}
	for _, timed := range []bool{true, false} {
		for _, hub := range brokenHubs {
			if (hub.caught == results.NoStarvation || hub.caught == results.SlowIsIsolated) == timed {
				try(hub.name, hub.scenario, hub.tamper, func(t *testing.T, r *results.Result) { wantCaught(t, r, hub.caught) })
			}
		}
		running.Wait()
		places, apart = make(chan struct{}, 10), 0
	}
}

// notOnSockets are the broken hubs whose fault does not carry over to a server that the run did not start.
var notOnSockets = map[string]string{
	"a request that dies before its answer keeps its slot":   serverCountsSlots,
	"a reader that has stopped keeps its slot after its BYE": serverCountsSlots,
	"a connection that ends before AUTH keeps its slot":      serverCountsSlots,
	"presence off drops beats in silence":                    "only a run that started the relay knows that presence is off, and any other is inconclusive",
}

const serverCountsSlots = "on sockets the server counts the slots, and not the rules that were changed"

func wantCaught(t *testing.T, r *results.Result, check results.CheckName) {
	t.Helper()
	if c := checkNamed(r, check); !slices.Contains(failures(r), check) {
		t.Errorf("%s is %s (%s), and the run is %s: %v", check, c.Verdict, c.Detail, r.Summary.Verdict, r.Summary.Reasons)
	}
}
