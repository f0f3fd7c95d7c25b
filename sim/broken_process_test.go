package sim

import (
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
)

type brokenProcess struct {
	check    results.CheckName
	scenario string
	breakIt  func()
}

// brokenProcesses are faults of a hub's process, which its rules cannot have. The test binary takes on the one that it is named after.
var brokenProcesses = map[string]brokenProcess{
	"leaks-descriptors": {results.NothingLeaks, "{duration: 20s, population: {devices: 4}, events: [{at: 0s, for: 20s, do: churn, rate: 6/min, away: 1s}]}", func() {
		for range time.Tick(20 * time.Millisecond) {
			_, _ = syscall.Open(os.DevNull, syscall.O_RDONLY, 0)
		}
	}},
	"ignores-sigterm": {results.StopsWhenAsked, "{duration: 3s, population: {devices: 4}, events: [{at: 1s, do: restart-relay}]}", func() {
		signal.Ignore(syscall.SIGTERM)
	}},
}

func TestAFaultOfTheProcessIsCaughtOnSockets(t *testing.T) {
	t.Parallel()
	var running sync.WaitGroup
	defer running.Wait()
	for name, broken := range brokenProcesses {
		for program, want := range map[string]results.Verdict{name: results.Fail, "sound": results.Pass} {
			// These mostly wait, so they run all at once.
			running.Go(func() {
				link := filepath.Join(t.TempDir(), program)
				if err := os.Symlink(must(os.Executable()), link); err != nil {
					t.Error(err)
					return
				}
				r := must(Run(t.Context(), must(scenarios.Parse(name, []byte(broken.scenario))), Options{Target: Target{Executable: link}}))
				if c := checkNamed(r, broken.check); c.Verdict != want || (want == results.Fail && r.Summary.Verdict != want) {
					t.Errorf("%s is %s in a run that is %s: %s", c.Name, c.Verdict, r.Summary.Verdict, c.Detail)
				}
			})
		}
	}
}
