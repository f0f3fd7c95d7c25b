package capacity

import (
	"cmp"
	"math"
	"slices"

	"wealdsim/results"
)

// measured reports whether a process's CPU and memory were both read for the whole of a run.
func measured(u *results.Usage) bool { return u != nil && u.CPUSeconds > 0 && u.PeakRSS > 0 }

// fittable reports whether a run shows what steady work costs the relay.
func fittable(t results.Trial) bool {
	return t.Verdict == results.Pass && measured(t.Relay) && t.DropCPU == nil && t.MostWrites == nil
}

// process picks one of a run's processes.
type process func(results.Trial) *results.Usage

var (
	ofRelay    process = func(t results.Trial) *results.Usage { return t.Relay }
	ofDatabase process = func(t results.Trial) *results.Usage { return t.Database }
	ofProxy    process = func(t results.Trial) *results.Usage { return t.Proxy }
)

// fit finds the costs that explain a search's runs best. At least one of them must be fittable.
func fit(c *results.Capacity) *results.Costs {
	runs := slices.DeleteFunc(slices.Concat(c.Trials, c.CostRuns), func(t results.Trial) bool { return !fittable(t) })
	for _, p := range []process{ofDatabase, ofProxy} {
		// A run without a process's figures would pass for one in which it cost nothing.
		if slices.ContainsFunc(runs, func(t results.Trial) bool { return p(t) != nil }) {
			runs = slices.DeleteFunc(runs, func(t results.Trial) bool { return p(t) == nil })
		}
	}
	// The model is linear once its curve is fixed, so each curve is tried and the best is kept.
	var costs *results.Costs
	least := math.Inf(1)
	for percent := 100; percent >= 50; percent -= 2 {
		try := &results.Costs{Cores: cmp.Or(c.RelayCores, c.Machine.Cores), Curve: float64(percent) / 100}
		try.Relay, try.Database, try.Proxy = ofRelay.fit(runs, try), ofDatabase.fit(runs, try), ofProxy.fit(runs, try)
		var squares float64
		for _, t := range runs {
			miss := try.CoresUsed(t.Work)/t.Cores() - 1
			squares += miss * miss
		}
		if costs == nil || squares < least {
			costs, least = try, squares
		}
	}
	describeFit(costs, c, runs)
	return costs
}

// describeFit adds how far the fitted runs reached, how well they fitted, and what the search saw besides.
func describeFit(costs *results.Costs, c *results.Capacity, runs []results.Trial) {
	for _, t := range runs {
		w := t.Work
		costs.Measured = costs.Measured.Most(w)
		var predicted, seen float64
		for i, p := range []process{ofRelay, ofDatabase, ofProxy} {
			if u := p(t); u != nil {
				predicted, seen = predicted+[]results.ProcessCosts{costs.Relay, costs.Database, costs.Proxy}[i].Memory(w), seen+float64(u.PeakRSS)
			}
		}
		costs.Spread = max(costs.Spread, math.Abs(costs.CoresUsed(w)/t.Cores()-1))
		costs.MemorySpread = max(costs.MemorySpread, math.Abs(predicted/seen-1))
		costs.PoolSize = max(costs.PoolSize, t.PoolSize)
		if t.Load == c.MaxLoad && c.Bottleneck == results.ByRelayCPU && c.RelayCores > 0 {
			costs.Usable = costs.Busy(w) / float64(costs.Cores)
		}
	}
	for _, t := range c.CostRuns {
		if n := t.Work.Connections; t.DropCPU != nil && n > 0 {
			// Each of n disconnects looks through the connections that are left, which is n/2 on average.
			costs.DisconnectWalk = *t.DropCPU / (n * n / 2)
		}
		if t.MostWrites != nil {
			costs.WorkspaceWrites = *t.MostWrites
		}
	}
}

// fit fits one process's costs, given the cores and the curve. They are all zero if it was not measured.
func (p process) fit(runs []results.Trial, given *results.Costs) results.ProcessCosts {
	if p(runs[0]) == nil {
		return results.ProcessCosts{}
	}
	steady := slices.DeleteFunc(slices.Clone(results.Parts()), func(p *results.Part) bool { return p.Connecting })
	var cpu, memory, connecting []observation
	for _, t := range runs {
		w, u := t.Work, p(t)
		// ifBusy undoes the curve: it turns the CPU that was used into what a fully busy relay would have needed.
		ifBusy := math.Pow(min(t.Cores()/float64(given.Cores), 1), 1/given.Curve-1)
		var counts []float64
		for _, part := range steady {
			counts = append(counts, *part.Rate(&w))
		}
		cpu = append(cpu, observation{counts, ifBusy * u.CPUSeconds / t.Seconds})
		memory = append(memory, observation{[]float64{1, w.Connections}, float64(u.PeakRSS)})
		connecting = append(connecting, observation{[]float64{w.Connections, t.Subscribed, t.Replayed}, u.ConnectCPUSeconds})
	}
	m, h := leastSquares(memory), leastSquares(connecting)
	costs := results.ProcessCosts{Handshake: h[0], Subscription: h[1], Replay: h[2], BaseMemory: m[0], ConnectionMemory: m[1]}
	for i, cost := range leastSquares(cpu) {
		*steady[i].Cost(&costs) = cost
	}
	return costs
}
