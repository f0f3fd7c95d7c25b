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
	return t.Verdict == results.Pass && measured(t.Relay) && t.DropCPU == nil
}

// fit finds the costs that explain a search's runs best. At least one of them must be fittable.
func fit(c *results.Capacity) *results.Costs {
	runs := slices.DeleteFunc(slices.Concat(c.Trials, c.CostRuns), func(t results.Trial) bool { return !fittable(t) })
	hasDatabase := slices.ContainsFunc(runs, func(t results.Trial) bool { return t.Database != nil })
	if hasDatabase {
		// A run without the database's figures would pass for one in which the database cost nothing.
		runs = slices.DeleteFunc(runs, func(t results.Trial) bool { return t.Database == nil })
	}
	// The model is linear once its curve is fixed, so each curve is tried and the best is kept.
	var costs *results.Costs
	least := math.Inf(1)
	for percent := 100; percent >= 50; percent -= 2 {
		try := &results.Costs{Cores: cmp.Or(c.RelayCores, c.Machine.Cores), Curve: float64(percent) / 100}
		try.Relay = fitProcess(runs, try, func(t results.Trial) *results.Usage { return t.Relay })
		if hasDatabase {
			try.Database = fitProcess(runs, try, func(t results.Trial) *results.Usage { return t.Database })
		}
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
	m := &costs.Measured
	for _, t := range runs {
		w := t.Work
		*m = results.Work{
			Connections: max(m.Connections, w.Connections), Beats: max(m.Beats, w.Beats),
			Deliveries: max(m.Deliveries, w.Deliveries), Envelopes: max(m.Envelopes, w.Envelopes),
		}
		cpuMiss, memoryMiss := costs.CoresUsed(w)/t.Cores()-1, costs.Relay.Memory(w)/float64(t.Relay.PeakRSS)-1
		costs.Spread = max(costs.Spread, math.Abs(cpuMiss), math.Abs(memoryMiss))
		costs.PoolSize = max(costs.PoolSize, t.PoolSize)
		if t.Load == c.MaxLoad && c.Bottleneck == results.ByRelayCPU && c.RelayCores > 0 {
			costs.Usable = (costs.Relay.Cores(w) + costs.Database.Cores(w)) / float64(costs.Cores)
		}
	}
	for _, t := range c.CostRuns {
		if n := t.Work.Connections; t.DropCPU != nil && n > 0 {
			// Each of n disconnects walks the connections that are left, which is n/2 on average.
			costs.DisconnectWalk = *t.DropCPU / (n * n / 2)
		}
	}
}

// fitProcess fits one process's costs, given the cores and the curve.
func fitProcess(runs []results.Trial, given *results.Costs, usage func(results.Trial) *results.Usage) results.ProcessCosts {
	var cpu, memory, handshakes []observation
	for _, t := range runs {
		w, u := t.Work, usage(t)
		// ifBusy undoes the curve: it turns the CPU that was used into what a fully busy relay would have needed.
		ifBusy := math.Pow(min(t.Cores()/float64(given.Cores), 1), 1/given.Curve-1)
		counts := []float64{w.Connections, w.Beats, w.Deliveries, w.Envelopes}
		cpu = append(cpu, observation{counts, ifBusy * u.CPUSeconds / t.Seconds})
		memory = append(memory, observation{[]float64{1, w.Connections}, float64(u.PeakRSS)})
		handshakes = append(handshakes, observation{[]float64{w.Connections}, u.ConnectCPUSeconds})
	}
	c, m := leastSquares(cpu), leastSquares(memory)
	return results.ProcessCosts{
		Connection: c[0], Beat: c[1], Delivery: c[2], Envelope: c[3],
		Handshake: leastSquares(handshakes)[0], BaseMemory: m[0], ConnectionMemory: m[1],
	}
}
