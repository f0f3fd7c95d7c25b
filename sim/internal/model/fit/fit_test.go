package fit

import (
	"math"
	"slices"
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/model/calibration"
	"wealdsim/sim/internal/model/cost"
)

// leaningLoads are connections, beats, deliveries and envelopes: three that grow in step, and three that lean on one kind.
var leaningLoads = [][4]float64{
	{1000, 50, 1700, 20}, {4000, 200, 6800, 80}, {9000, 450, 15300, 180},
	{2000, 1500, 1500, 5}, {2000, 200, 20000, 1}, {2000, 5, 400, 400},
}

func TestCostsAreRecoveredFromRunsThatLeanOnEach(t *testing.T) {
	want := results.ProcessCosts{Beat: 200e-6, Delivery: 20e-6, Envelope: 900e-6, BaseMemory: 2e7, ConnectionMemory: 2e4}
	c := &results.Capacity{RelayCores: 1}
	// The machine is a fifth slower in one run and a fifth quicker in the next.
	for i, n := range leaningLoads {
		slowness := 1.2 - 0.4*float64(i%2)
		w := results.Work{Connections: n[0], Beats: n[1], Deliveries: n[2], Envelopes: n[3]}
		used := &results.Usage{CPUSeconds: slowness * math.Pow(cost.Cores(&want, w), 0.8), PeakRSS: int64(cost.Memory(&want, results.Footprint{Connections: w.Connections}))}
		c.Trials = append(c.Trials, results.Trial{Verdict: results.Pass, Work: w, Seconds: 1, Relay: used, Slowness: slowness})
	}
	got := Costs(c).Relay
	for _, pair := range [][2]float64{
		{got.Beat, want.Beat}, {got.Delivery, want.Delivery}, {got.Envelope, want.Envelope},
		{got.ConnectionMemory, want.ConnectionMemory},
	} {
		if math.Abs(pair[0]/pair[1]-1) > 0.02 {
			t.Errorf("fitted %+v", got)
		}
	}
}

func TestAnEdgeThatWasFoundInAQuickMomentFillsNoMoreOfTheCore(t *testing.T) {
	c := &results.Capacity{RelayCores: 1, MaxLoad: 2, Bottleneck: results.ByRelayCPU}
	for i, slowness := range []float64{1.25, 0.75} {
		w := results.Work{Deliveries: 10_000 * float64(i+1)}
		used := &results.Usage{CPUSeconds: slowness * 50e-6 * w.Deliveries, PeakRSS: 1}
		c.Trials = append(c.Trials, results.Trial{Load: float64(i + 1), Verdict: results.Pass, Work: w, Seconds: 1, Relay: used, Slowness: slowness})
	}
	if got := Costs(c).Usable; math.Abs(got-0.75) > 0.01 {
		t.Errorf("%.2f of the core is usable, where the edge took 0.75", got)
	}
}

func TestTheCostOfAReturnIsTheMeanOfItsRuns(t *testing.T) {
	costs := &cost.Model{Costs: results.Costs{Relay: results.ProcessCosts{ReconRow: 1e-6}}}
	var runs []results.Trial
	for _, cpu := range []float64{1.5, 0.9, 1.2} {
		runs = append(runs, results.Trial{
			Work: results.Work{ReconRows: 1e6}, Footprint: results.Footprint{Returning: 10}, Seconds: 1, Relay: &results.Usage{CPUSeconds: cpu},
		})
	}
	if fitReturns(costs, runs); math.Abs(costs.Relay.ReconRow/1.2e-6-1) > 1e-9 {
		t.Errorf("a row costs %g s, want 1.2e-6", costs.Relay.ReconRow)
	}
}

func builtIn(t *testing.T) *results.Capacity {
	t.Helper()
	c, err := calibration.Open(calibration.Name)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTheBuiltInCostsAreWhatTheirRunsGive(t *testing.T) {
	c := builtIn(t)
	got, want := Costs(c), cost.Model{Costs: *c.Costs}.Times(math.Sqrt(calibration.Apart), math.Sqrt(calibration.Apart))
	for name, pair := range map[string][2]float64{
		"curve": {got.Curve, want.Curve}, "spread": {got.Spread, want.Spread}, "memory spread": {got.MemorySpread, want.MemorySpread},
		"connection": {got.Relay.Connection, want.Relay.Connection}, "memory": {got.Relay.ConnectionMemory, want.Relay.ConnectionMemory},
		"beat": {got.Relay.Beat, want.Relay.Beat}, "delivery": {got.Relay.Delivery, want.Relay.Delivery},
		"database envelope": {got.Database.Envelope, want.Database.Envelope}, "proxy delivery": {got.Proxy.Delivery, want.Proxy.Delivery},
	} {
		if math.Abs(pair[0]-pair[1]) > 0.001*pair[1] {
			t.Errorf("%s is %g, want %g", name, pair[0], pair[1])
		}
	}
}

func TestTheRunForSubscriptionsMovesNoSteadyCost(t *testing.T) {
	c, want := builtIn(t), *Costs(builtIn(t))
	c.CostRuns[slices.IndexFunc(c.CostRuns, func(t results.Trial) bool { return t.Folder == SubscriptionsRun })].Relay.CPUSeconds /= 2
	if got := *Costs(c); got != want {
		t.Errorf("with that run's load at half the CPU: %+v, want %+v", got, want)
	}
}

func TestARunWithMissingFiguresIsLeftOutOfTheFit(t *testing.T) {
	want := *Costs(builtIn(t))
	for name, lose := range map[string]func(*results.Trial){
		"relay":        func(t *results.Trial) { t.Relay = nil },
		"database":     func(t *results.Trial) { t.Database = nil },
		"relay memory": func(t *results.Trial) { t.Relay = &results.Usage{CPUSeconds: 1} },
	} {
		c := builtIn(t)
		extra := c.Trials[0]
		lose(&extra)
		c.Trials = append(c.Trials, extra)
		if got := *Costs(c); got != want {
			t.Errorf("with a run that lacks its %s figures: %+v, want %+v", name, got, want)
		}
	}
}

func TestNoCostIsNegative(t *testing.T) {
	for name, c := range map[string]struct {
		all  []observation
		want [2]float64
	}{
		// Left free, the costs would be 2 and -1. With the second at zero, (1/2 + 1) / (1/4 + 1) is best.
		"a cost that would be negative": {[]observation{{[]float64{1, 0}, 2}, {[]float64{1, 1}, 1}}, [2]float64{1.2, 0}},
		"counts that grow in step":      {[]observation{{[]float64{1, 2}, 3}, {[]float64{2, 4}, 6}}, [2]float64{3, 0}},
		"fewer runs than costs":         {[]observation{{[]float64{0, 2}, 3}}, [2]float64{0, 1.5}},
		"nothing measured":              {[]observation{{[]float64{1, 2}, 0}}, [2]float64{}},
	} {
		if got := leastSquares(c.all); math.Abs(got[0]-c.want[0])+math.Abs(got[1]-c.want[1]) > 1e-9 {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}
