// Package fit works out what each kind of work costs a relay's stack, from the CPU and the memory that a search's runs used.
package fit

import (
	"cmp"
	"math"
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/model/cost"
)

// SubscriptionsRun names the run that measures the cost of connecting. It is left out of the steady costs, since its deliveries
// go to few devices in quick succession, and cost up to a third less than any other run's.
const SubscriptionsRun = "cost-subscriptions"

// watched reports whether a process's CPU and memory were both read for the whole of a run.
func watched(u *results.Usage) bool { return u != nil && u.CPUSeconds > 0 && u.PeakRSS > 0 }

// Usable reports whether a run shows what steady work costs the relay.
func Usable(t results.Trial) bool {
	return t.Verdict == results.Pass && watched(t.Relay) && t.DropCPU == nil && t.MostWrites == nil
}

// Costs finds the costs that explain a search's runs best. At least one of them must be Usable.
func Costs(c *results.Capacity) *results.Costs {
	runs := slices.DeleteFunc(slices.Concat(c.Trials, c.CostRuns), func(t results.Trial) bool { return !Usable(t) })
	for p := range results.Processes {
		// A run without a process's figures would pass for one in which it cost nothing.
		if slices.ContainsFunc(runs, func(t results.Trial) bool { return t.Usages()[p] != nil }) {
			runs = slices.DeleteFunc(runs, func(t results.Trial) bool { return t.Usages()[p] == nil })
		}
	}
	seen, slowness := runs, meanSlowness(runs)
	runs = atSlowness(runs, slowness)
	fixed := cost.Model{Costs: results.Costs{Cores: cmp.Or(c.RelayCores, c.Machine.Cores)}}
	for p, costs := range fixed.Processes() {
		if runs[0].Usages()[p] != nil {
			fitMemory(costs, runs, p)
			fitConnecting(costs, runs, p)
		}
	}
	// A run that is mostly connecting says little of the steady work.
	steady := slices.DeleteFunc(slices.Clone(runs), func(t results.Trial) bool {
		return t.Folder == SubscriptionsRun || 2*fixed.Busy(cost.Connecting(t.Work)) > t.Cores()
	})
	if len(steady) == 0 {
		steady = runs
	}
	// The model is linear once its curve is fixed, so each curve is tried and the best is kept.
	var costs *cost.Model
	least := math.Inf(1)
	for percent := 100; percent >= 50; percent -= 2 {
		try := new(fixed)
		try.Curve = float64(percent) / 100
		for p := range results.Processes {
			if runs[0].Usages()[p] != nil {
				fitSteady(try, steady, p)
			}
		}
		var squares float64
		for _, t := range steady {
			miss := try.CoresUsed(t.Work)/t.Cores() - 1
			squares += miss * miss
		}
		if costs == nil || squares < least {
			costs, least = try, squares
		}
	}
	fitReturns(costs, runs)
	describeFit(costs, c, seen, slowness)
	return &costs.Costs
}

func meanSlowness(runs []results.Trial) (mean float64) {
	for _, t := range runs {
		mean += t.Slowness / float64(len(runs))
	}
	return mean
}

// dearer is how many times as much CPU a run would have taken on a machine of that slowness. It is 1 if the run's own slowness is not known.
func dearer(t results.Trial, slowness float64) float64 {
	if t.Slowness == 0 {
		return 1
	}
	return slowness / t.Slowness
}

// atSlowness rescales the CPU of all runs to one speed of the machine. Many costs come from a single run,
// and would otherwise reflect how fast the machine happened to be during it.
func atSlowness(runs []results.Trial, slowness float64) []results.Trial {
	runs = slices.Clone(runs)
	for i := range runs {
		t, times := &runs[i], dearer(runs[i], slowness)
		for _, u := range []**results.Usage{&t.Relay, &t.Database, &t.Proxy, &t.Storage} {
			if *u != nil {
				scaled := **u
				scaled.CPUSeconds, scaled.ConnectCPUSeconds = times*scaled.CPUSeconds, times*scaled.ConnectCPUSeconds
				*u = &scaled
			}
		}
	}
	return runs
}

// footprint returns a run's footprint. Early releases stored none, so its connections are always taken from the run's work.
func footprint(t results.Trial) results.Footprint {
	t.Footprint.Connections = t.Work.Connections
	return t.Footprint
}

func fitMemory(costs *results.ProcessCosts, runs []results.Trial, process int) {
	var all []observation
	for _, t := range runs {
		counts := []float64{1}
		for _, h := range results.Holdings() {
			counts = append(counts, *h.Amount(new(footprint(t))))
		}
		all = append(all, observation{counts, float64(t.Usages()[process].PeakRSS)})
	}
	fitted := leastSquares(all)
	costs.BaseMemory = fitted[0]
	for i, h := range results.Holdings() {
		*h.Cost(costs) = fitted[i+1]
	}
}

// arrivals reports whether some of a run's devices may have connected for the first time during its load.
func arrivals(t results.Trial) bool {
	return math.Round(t.Work.Handshakes*t.Seconds) > t.Footprint.Returning
}

// fitConnecting fits one process's costs of connecting to the CPU that it spent before the load. Runs in which
// devices still arrived during the load are left out, unless there are no others.
func fitConnecting(costs *results.ProcessCosts, runs []results.Trial, process int) {
	var all []observation
	for _, t := range runs {
		if arrivals(t) && slices.ContainsFunc(runs, func(t results.Trial) bool { return !arrivals(t) }) {
			continue
		}
		all = append(all, observation{[]float64{t.Work.Connections, t.Subscribed, t.Replayed, t.Reconciled}, t.Usages()[process].ConnectCPUSeconds})
	}
	fitted := leastSquares(all)
	costs.Handshake, costs.Subscription, costs.Replay, costs.ReconRow = fitted[0], fitted[1], fitted[2], fitted[3]
}

// fitReturns corrects the costs of connecting by the cost runs in which all devices reconnected at once. Each run corrects the one cost that was largest
// in it. A size is about reconnecting, which costs less than a first connection, since that reads rows which were only just written.
func fitReturns(costs *cost.Model, runs []results.Trial) {
	alone := func(w results.Work, p *results.Part) (only results.Work) {
		*p.Rate(&only) = *p.Rate(new(cost.Connecting(w)))
		return only
	}
	led := map[*results.Part][]results.Trial{}
	for _, t := range runs {
		if t.Load == 0 && t.Footprint.Returning > 0 && costs.Busy(cost.Connecting(t.Work)) > 0 {
			part := slices.MaxFunc(results.Parts(), func(a, b *results.Part) int {
				return cmp.Compare(costs.Busy(alone(t.Work, a)), costs.Busy(alone(t.Work, b)))
			})
			led[part] = append(led[part], t)
		}
	}
	for _, part := range results.Parts() {
		for i, p := range costs.Processes() {
			// The stack is busy while it does nearly all of such a run's work, so the curve does not apply.
			var own, unexplained float64
			for _, t := range led[part] {
				if u := t.Usages()[i]; u != nil {
					own, unexplained = own+cost.Cores(p, alone(t.Work, part)), unexplained+u.CPUSeconds/t.Seconds-cost.Cores(p, t.Work)
				}
			}
			if own > 0 {
				*part.Cost(p) *= min(max(1+unexplained/own, 0.5), 2)
			}
		}
	}
}

// fitSteady fits the rest of one process's costs, given the curve and the costs of connecting.
func fitSteady(costs *cost.Model, runs []results.Trial, process int) {
	own := costs.Processes()[process]
	parts := slices.DeleteFunc(slices.Clone(results.Parts()), func(p *results.Part) bool { return p.Connecting || p.Apart })
	var all []observation
	for _, t := range runs {
		var counts []float64
		for _, part := range parts {
			counts = append(counts, *part.Rate(&t.Work))
		}
		connecting := cost.Connecting(t.Work)
		seen := max(t.Cores()-costs.Busy(connecting), t.Cores()/2)
		all = append(all, observation{counts, costs.IfBusy(seen) / seen * (t.Usages()[process].CPUSeconds/t.Seconds - cost.Cores(own, connecting))})
	}
	for i, fitted := range leastSquares(all) {
		*parts[i].Cost(own) = fitted
	}
}

// describeFit adds the most work that any fitted run had, the fit's worst errors, and the figures that were measured directly.
func describeFit(costs *cost.Model, c *results.Capacity, runs []results.Trial, slowness float64) {
	for _, t := range runs {
		w := t.Work
		for _, part := range results.Parts() {
			*part.Rate(&costs.Measured) = max(*part.Rate(&costs.Measured), *part.Rate(&w))
		}
		var predicted, seen float64
		for p, u := range t.Usages() {
			if u != nil {
				predicted, seen = predicted+cost.Memory(costs.Processes()[p], footprint(t)), seen+float64(u.PeakRSS)
			}
		}
		if t.Footprint.Returning == 0 && t.Folder != SubscriptionsRun {
			costs.Spread = max(costs.Spread, math.Abs(costs.CoresUsed(w)/t.Cores()-1))
		}
		costs.MemorySpread = max(costs.MemorySpread, math.Abs(predicted/seen-1))
		costs.PoolSize = max(costs.PoolSize, t.PoolSize)
		if t.Load == c.MaxLoad && c.Bottleneck == results.ByRelayCPU && c.RelayCores > 0 {
			costs.Usable = costs.Busy(w) / dearer(t, slowness) / float64(costs.Cores)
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
