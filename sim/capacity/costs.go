package capacity

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
)

// In a search every kind of work grows together, so its trials alone cannot
// tell the costs apart. Each cost run leans on one kind, at about the same CPU.
const (
	costRunTime = 12 * time.Second
	// costRunLoad is that CPU, as a share of the edge's. Work costs less when a
	// relay is busy than when it wakes for each frame, so it has to be near the edge.
	costRunLoad = 0.6
	// A first guess at a beat and an envelope in deliveries, only to size those runs.
	beatGuess, envelopeGuess = 10, 70
	maxCostRunDevices        = 2000
)

func (x *search) costScenarios() []scenarios.Scenario {
	edge := x.found.Trials[slices.IndexFunc(x.found.Trials, func(t results.Trial) bool { return t.Load == x.found.MaxLoad })].Work
	budget := costRunLoad * (edge.Deliveries + beatGuess*edge.Beats + envelopeGuess*edge.Envelopes)
	base := x.scenario
	base.Duration, base.Events, base.Thresholds, base.Require = scenarios.Duration(costRunTime), nil, nil, []results.CheckName{results.NoSilentLoss}
	base.Population.Workspaces, base.Population.Version1 = nil, 0
	devices := min(edge.Connections, maxCostRunDevices)
	lean := func(name string, devices, size, beats, envelopes float64) scenarios.Scenario {
		s := base
		s.Name, s.Population.Devices, s.Population.WorkspaceSize = name, scenarios.Count(devices), scenarios.Count(size)
		// A beat every 1.2 s is within the published budget, however long the run.
		s.Beats.Every = scenarios.Duration(min(max(devices/beats, 1.2), 3600) * float64(time.Second))
		s.Writers.Share, s.Writers.Rate = 0.5, scenarios.Rate(min(2*envelopes/devices, 50))
		return s
	}
	wide := min(devices, 100)
	drop := lean("cost-disconnects", edge.Connections, 25, 1, 5)
	drop.Events = []scenarios.Event{scenarios.NewEvent(scenarios.Drop)}
	drop.Events[0].At, drop.Events[0].For = dropAt, dropFor
	return []scenarios.Scenario{
		lean("cost-beats", devices, 2, budget/(beatGuess+1), 5),
		lean("cost-deliveries", devices, wide, budget/(beatGuess+wide-1), 1),
		lean("cost-envelopes", devices, 2, 5, budget/(envelopeGuess+1)),
		drop,
	}
}

const (
	dropAt  = scenarios.Duration(4 * time.Second)
	dropFor = scenarios.Duration(costRunTime) - dropAt
)

func (x *search) findCosts(ctx context.Context) error {
	c := x.found
	if !slices.ContainsFunc(c.Trials, fittable) {
		c.Notes = append(c.Notes, "No costs were fitted, since the relay's CPU and memory were not watched.")
		return nil
	}
	for _, s := range x.costScenarios()[len(c.CostRuns):] {
		t, r, err := x.run(ctx, s.Name, s, 0)
		if err != nil {
			return fmt.Errorf("the %s run: %w", s.Name, err)
		}
		if len(s.Events) > 0 && r != nil {
			t.DropCPU = new(dropCPU(r))
		}
		c.CostRuns = append(c.CostRuns, t)
		if err := x.save(); err != nil {
			return err
		}
	}
	c.Costs = fit(c)
	return nil
}

// dropCPU is what the relay spent while every device left. It leaves out the last second, as they return.
func dropCPU(r *results.Result) (seconds float64) {
	for _, p := range loaded(r) {
		if at := time.Duration(p.Second) * time.Second; at >= dropAt.D() && at < costRunTime-time.Second {
			seconds += p.Gauges[results.RelayCPU]
		}
	}
	return seconds
}

func fittable(t results.Trial) bool {
	return t.Verdict == results.Pass && t.Relay != nil && t.Relay.CPUSeconds > 0 && t.DropCPU == nil
}

// fit finds the costs that explain a search's runs best.
func fit(c *results.Capacity) *results.Costs {
	runs := slices.DeleteFunc(slices.Concat(c.Trials, c.CostRuns), func(t results.Trial) bool { return !fittable(t) })
	costs := &results.Costs{Cores: cmp.Or(c.RelayCores, c.Machine.Cores), Relay: fitProcess(runs, func(t results.Trial) *results.Usage { return t.Relay })}
	if !slices.ContainsFunc(runs, func(t results.Trial) bool { return t.Database == nil }) {
		costs.Database = fitProcess(runs, func(t results.Trial) *results.Usage { return t.Database })
	}
	m := &costs.Measured
	for _, t := range runs {
		w := t.Work
		*m = results.Work{
			Connections: max(m.Connections, w.Connections), Beats: max(m.Beats, w.Beats),
			Deliveries: max(m.Deliveries, w.Deliveries), Envelopes: max(m.Envelopes, w.Envelopes),
		}
		used, fitted := t.Cores(), costs.Relay.Cores(w)+costs.Database.Cores(w)
		costs.Spread = max(costs.Spread, math.Abs(fitted/used-1), math.Abs(costs.Relay.Memory(w)/float64(t.Relay.PeakRSS)-1))
		if costs.PoolSize = max(costs.PoolSize, t.PoolSize); t.Load == c.MaxLoad && c.Bottleneck == results.ByRelayCPU && c.RelayCores > 0 {
			costs.Usable = fitted / float64(costs.Cores)
		}
	}
	for _, t := range c.CostRuns {
		if n := t.Work.Connections; t.DropCPU != nil && n > 0 {
			costs.DisconnectWalk = *t.DropCPU / (n * n / 2)
		}
	}
	return costs
}

func fitProcess(runs []results.Trial, usage func(results.Trial) *results.Usage) results.ProcessCosts {
	var cpu, memory, handshakes []observation
	for _, t := range runs {
		w, u := t.Work, usage(t)
		cpu = append(cpu, observation{[]float64{1, w.Connections, w.Beats, w.Deliveries, w.Envelopes}, u.CPUSeconds / t.Seconds})
		memory = append(memory, observation{[]float64{1, w.Connections}, float64(u.PeakRSS)})
		handshakes = append(handshakes, observation{[]float64{w.Connections}, u.ConnectCPUSeconds})
	}
	c, m := leastSquares(cpu), leastSquares(memory)
	return results.ProcessCosts{
		Idle: c[0], Connection: c[1], Beat: c[2], Delivery: c[3], Envelope: c[4],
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
	for range 20_000 {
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
