package capacity

import (
	"context"
	"fmt"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
)

// In a search every kind of work grows together, so its trials alone cannot
// tell the costs apart. Each cost run leans on one kind, at about the same CPU,
// and a light one shows how costs change with load.
const (
	costRunTime = 12 * time.Second
	// costRunLoad is that CPU, as a share of the edge's. Work costs less when a
	// relay is busy than when it wakes for each frame, so it has to be near the edge.
	costRunLoad = 0.6
	// A first guess at a beat and an envelope in deliveries, only to size those runs.
	beatGuess, envelopeGuess = 10, 70
	maxDropDevices           = 6000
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
	light := x.vary.at(x.scenario, x.found.MaxLoad)
	light.Name, light.Duration, light.Events, light.Thresholds, light.Require = "cost-light", base.Duration, nil, nil, base.Require
	light.Population.Devices = max(light.Population.Devices/3, 2)
	wide := min(devices, 100)
	drop := lean("cost-disconnects", min(edge.Connections, maxDropDevices), 25, 1, 5)
	drop.Drain = scenarios.Duration(time.Second) // only their leaving is measured
	drop.Events = []scenarios.Event{scenarios.NewEvent(scenarios.Drop)}
	drop.Events[0].At, drop.Events[0].For = dropAt, dropFor
	return []scenarios.Scenario{
		lean("cost-beats", devices, 2, budget/(beatGuess+1), 5),
		lean("cost-deliveries", devices, wide, budget/(beatGuess+wide-1), 1),
		lean("cost-envelopes", devices, 2, 5, budget/(envelopeGuess+1)),
		drop,
		light,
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
