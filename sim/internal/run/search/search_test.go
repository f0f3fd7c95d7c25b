package search

import (
	"context"
	"errors"
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

func searchWith(least, most float64, try func(load float64) results.Trial) (trials []results.Trial) {
	for {
		load := next(trials, least, most, dimensions[0])
		if load == 0 {
			return trials
		}
		t := try(load)
		t.Load = load
		trials = append(trials, t)
	}
}

func holdsIf(holds bool) results.Trial {
	if holds {
		return results.Trial{Verdict: results.Pass}
	}
	return results.Trial{Verdict: results.Fail}
}

func TestAnyEdgeIsNarrowedAndConfirmedInTwelveTrials(t *testing.T) {
	for edge := 200.0; edge < 25_000; edge *= 1.013 {
		trials := searchWith(250, 19_500, func(load float64) results.Trial { return holdsIf(load <= edge) })
		b := bracket(trials)
		if edge < 250 && b.held == 0 {
			continue
		}
		if len(trials) > 12 || (b.broke != nil && b.above.failures < 2) || b.held > edge || b.held*precision < min(edge, 19_500) || b.times < 2 {
			t.Errorf("edge %.0f: %v held %d times, after %d trials", edge, b.held, b.times, len(trials))
		}
	}
}

func TestOneStallInAnyTrialDoesNotMoveTheAnswer(t *testing.T) {
	for _, span := range [][2]float64{{50, 450}, {250, 19_500}} {
		for edge := span[0]; edge < 1.2*span[1]; edge *= 1.07 {
			for stalled := range 14 {
				made := 0
				trials := searchWith(span[0], span[1], func(load float64) results.Trial {
					made++
					return holdsIf(load <= edge && made-1 != stalled)
				})
				if b := bracket(trials); b.held > edge || b.held*precision < min(edge, span[1]) || b.times < 2 || len(trials) > 20 {
					t.Errorf("edge %.0f, with a stall in trial %d: %v held %d times, after %d trials", edge, stalled+1, b.held, b.times, len(trials))
				}
			}
		}
	}
}

func TestALoadThatFailsItsRepeatIsNotTheAnswer(t *testing.T) {
	tried := map[float64]bool{}
	trials := searchWith(1000, 4000, func(load float64) results.Trial {
		defer func() { tried[load] = true }()
		return holdsIf(load < 2500 || (load < 3000 && !tried[load]))
	})
	for _, trial := range trials {
		if held := bracket(trials).held; trial.Verdict != results.Pass && trial.Load <= held {
			t.Errorf("%v is the answer, although %v failed", held, trial.Load)
		}
	}
}

func TestBottlenecks(t *testing.T) {
	for want, gauges := range map[results.Bottleneck]map[results.Gauge]float64{
		results.ByRelayCPU:     {results.RelayCPU: 0.6, results.DatabaseCPU: 0.35, results.GeneratorCPU: 0.4},
		results.ByGenerator:    {results.RelayCPU: 0.3, results.GeneratorCPU: 0.97},
		results.ByDatabasePool: {results.RelayCPU: 0.2, results.PoolInUse: 8, results.PoolSize: 8},
		results.ByMemory:       {results.RelayMemory: 95},
		results.ByUnknown:      {results.RelayCPU: 0.2},
	} {
		r := &results.Result{Series: results.Series{Points: []results.Sample{{Gauges: gauges}}}, Summary: results.Summary{
			Duration: 1, Reasons: []string{"slow."}, Machine: results.Machine{Cores: 2, Memory: 100},
			Relay: &results.Usage{PeakRSS: int64(gauges[results.RelayMemory])},
		}}
		if got, evidence := bottleneck(r, 1); got != want {
			t.Errorf("%s, want %s: %s", got, want, evidence)
		}
	}
}

func TestSearchFindsACapAndResumes(t *testing.T) {
	t.Setenv("WEALD_RELAY_MAX_CONNECTIONS", "300")
	s, _ := scenarios.Load("steady", "duration=10s")
	ctx, stop := context.WithCancel(t.Context())
	runs := 0
	opts := Options{Run: sim.Options{Virtual: true, Out: t.TempDir()}, Least: 50, Most: 5000}
	opts.Report = func(string, results.Trial) { runs++; stop() }
	if c, err := Find(ctx, s, opts); !errors.Is(err, errStopped) || c.Finished || len(c.Trials) != 1 {
		t.Fatalf("%+v, %v", c, err)
	}
	c, err := Find(t.Context(), s, opts)
	if err != nil || c.MaxDevices != 300 || !c.Confirmed || c.Bottleneck != results.ByConnectionCap ||
		runs != len(c.Trials) || !strings.Contains(c.Evidence, "MAX_CONNECTIONS") {
		t.Errorf("after %d runs: %+v, %v", runs, c, err)
	}
	opts.Most++
	if _, err := Find(t.Context(), s, opts); !errors.Is(err, sim.ErrUsage) {
		t.Errorf("another search in the same folder: %v", err)
	}
}

func TestASearchGivesARangeWarnsOfDriftAndLocksItsFolder(t *testing.T) {
	opts := newOptions(t)
	x, slowness := newSearch(steady(t), opts), 1.0
	x.watchSlowness = func() func() float64 { slowness += 0.05; return steadySlowness(slowness)() }
	x.simulate = func(ctx context.Context, s scenarios.Scenario, _ sim.Options) (*results.Result, error) {
		if _, err := holding(300).search(ctx, steady(t), opts); !says(err, "another search is running") {
			t.Errorf("a second search in the folder gives %v", err)
		}
		return holding(300)(s)
	}
	c, err := x.find(t.Context())
	if err != nil || c.Low > 0.9*c.MaxLoad || c.High < 1.1*300 || !hasNote(c, "speed moved") || !strings.Contains(c.Answer(), "between") {
		t.Errorf("%v: %+v", err, c)
	}
	if calm := holding(300).finds(t, newOptions(t), 300); calm.Low != calm.MaxLoad || calm.High <= 300 || hasNote(calm, "speed moved") {
		t.Errorf("%+v", calm)
	}
}

func TestASearchIsAtFullSpeedWhateverTheScenarioSays(t *testing.T) {
	s := steady(t)
	s.Slow = 10
	c, err := inventedRelay(func(s scenarios.Scenario) (*results.Result, error) {
		if s.Slow > 1 {
			t.Error("a trial was slowed")
		}
		return holding(300)(s)
	}).search(t.Context(), s, newOptions(t))
	if err != nil || !hasNote(c, "full speed") {
		t.Errorf("%v: %+v", err, c)
	}
}
