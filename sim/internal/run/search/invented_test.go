package search

import (
	"context"
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

// inventedRelay stands in for sim.Run, so that a search's decisions can be tested without running any load.
type inventedRelay func(s scenarios.Scenario) (*results.Result, error)

// holding is a relay that passes with up to that many devices, and is too slow with more.
func holding(devices scenarios.Count) inventedRelay {
	return func(s scenarios.Scenario) (*results.Result, error) {
		plenty := results.Latency{Count: 1e6}
		r := &results.Result{Series: results.Series{Step: 1}, Summary: results.Summary{
			Verdict: results.Pass, Engine: results.SocketEngine, Duration: s.Duration.D().Seconds(),
			Machine:  results.Machine{Cores: 2, Memory: 1 << 30},
			Counters: map[results.Counter]int64{results.DevicesConnected: int64(s.Population.Devices)},
			Latency:  map[results.Measure]results.Latency{results.Ack: plenty, results.Delivery: plenty},
		}}
		if s.Population.Devices > devices {
			r.Summary.Verdict, r.Summary.Reasons = results.Fail, []string{"It was slow."}
			r.Summary.Thresholds = []results.Threshold{{Figure: "ack.p99", Verdict: results.Fail}}
		}
		return r, nil
	}
}

func steady(t *testing.T, overrides ...string) scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Load("steady", overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// newOptions searches from 100 to 400 devices, in a new folder.
func newOptions(t *testing.T) Options {
	return Options{Run: sim.Options{Out: t.TempDir()}, Least: 100, Most: 400, SkipCosts: true}
}

func (relay inventedRelay) search(ctx context.Context, s scenarios.Scenario, opts Options) (*results.Capacity, error) {
	x := newSearch(s, opts)
	x.watchSlowness = steadySlowness(1)
	x.simulate = func(_ context.Context, s scenarios.Scenario, _ sim.Options) (*results.Result, error) { return relay(s) }
	return x.find(ctx)
}

// finds holds a search of steady to finishing with a confirmed answer within 5% below that many devices.
func (relay inventedRelay) finds(t *testing.T, opts Options, devices float64) *results.Capacity {
	t.Helper()
	c, err := relay.search(t.Context(), steady(t), opts)
	if err != nil || !c.Finished || !c.Confirmed || c.MaxLoad > devices || c.MaxLoad*precision < devices {
		t.Fatalf("want %v devices: %+v, %v", devices, c, err)
	}
	return c
}

func hasNote(c *results.Capacity, text string) bool {
	return strings.Contains(strings.Join(c.Notes, " "), text)
}

func says(err error, text string) bool { return err != nil && strings.Contains(err.Error(), text) }
