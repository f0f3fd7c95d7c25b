package capacity

import (
	"cmp"
	"math"
	"slices"

	"wealdsim/results"
)

func fittable(t results.Trial) bool {
	return t.Verdict == results.Pass && t.Relay != nil && t.Relay.CPUSeconds > 0 && t.DropCPU == nil
}

// fit finds the costs that explain a search's runs best.
func fit(c *results.Capacity) *results.Costs {
	runs := slices.DeleteFunc(slices.Concat(c.Trials, c.CostRuns), func(t results.Trial) bool { return !fittable(t) })
	var costs *results.Costs
	least := math.Inf(1)
	for percent := 100; percent >= 50; percent -= 2 {
		try := &results.Costs{Cores: cmp.Or(c.RelayCores, c.Machine.Cores), Curve: float64(percent) / 100}
		try.Relay = fitProcess(runs, try, func(t results.Trial) *results.Usage { return t.Relay })
		if !slices.ContainsFunc(runs, func(t results.Trial) bool { return t.Database == nil }) {
			try.Database = fitProcess(runs, try, func(t results.Trial) *results.Usage { return t.Database })
		}
		var squares float64
		for _, t := range runs {
			squares += math.Pow(try.CoresUsed(t.Work)/t.Cores()-1, 2)
		}
		if squares < least {
			costs, least = try, squares
		}
	}
	m := &costs.Measured
	for _, t := range runs {
		w := t.Work
		*m = results.Work{
			Connections: max(m.Connections, w.Connections), Beats: max(m.Beats, w.Beats),
			Deliveries: max(m.Deliveries, w.Deliveries), Envelopes: max(m.Envelopes, w.Envelopes),
		}
		costs.Spread = max(costs.Spread, math.Abs(costs.CoresUsed(w)/t.Cores()-1), math.Abs(costs.Relay.Memory(w)/float64(t.Relay.PeakRSS)-1))
		if costs.PoolSize = max(costs.PoolSize, t.PoolSize); t.Load == c.MaxLoad && c.Bottleneck == results.ByRelayCPU && c.RelayCores > 0 {
			costs.Usable = (costs.Relay.Cores(w) + costs.Database.Cores(w)) / float64(costs.Cores)
		}
	}
	for _, t := range c.CostRuns {
		if n := t.Work.Connections; t.DropCPU != nil && n > 0 {
			costs.DisconnectWalk = *t.DropCPU / (n * n / 2)
		}
	}
	return costs
}

// fitProcess fits one process's costs, given the cores and the curve.
func fitProcess(runs []results.Trial, given *results.Costs, usage func(results.Trial) *results.Usage) results.ProcessCosts {
	var cpu, memory, handshakes []observation
	for _, t := range runs {
		w, u := t.Work, usage(t)
		ifBusy := math.Pow(min(t.Cores()/float64(given.Cores), 1), 1/given.Curve-1)
		cpu = append(cpu, observation{[]float64{w.Connections, w.Beats, w.Deliveries, w.Envelopes}, ifBusy * u.CPUSeconds / t.Seconds})
		memory = append(memory, observation{[]float64{1, w.Connections}, float64(u.PeakRSS)})
		handshakes = append(handshakes, observation{[]float64{w.Connections}, u.ConnectCPUSeconds})
	}
	c, m := leastSquares(cpu), leastSquares(memory)
	return results.ProcessCosts{
		Connection: c[0], Beat: c[1], Delivery: c[2], Envelope: c[3],
		Handshake: leastSquares(handshakes)[0], BaseMemory: m[0], ConnectionMemory: m[1],
	}
}

// observation is a total, and how many there were of each thing that it is the cost of.
type observation struct {
	counts []float64
	total  float64
}

// leastSquares returns the costs, none negative, with the least squared relative error. It improves one at a time.
func leastSquares(all []observation) []float64 {
	costs := make([]float64, len(all[0].counts))
	for range 3000 {
		for j := range costs {
			var slope, curve float64
			for _, o := range all {
				if o.total <= 0 {
					continue
				}
				miss := 1.0
				for k, n := range o.counts {
					miss -= costs[k] * n / o.total
				}
				share := o.counts[j] / o.total
				slope, curve = slope+share*miss, curve+share*share
			}
			if curve > 0 {
				costs[j] = max(0, costs[j]+slope/curve)
			}
		}
	}
	return costs
}
