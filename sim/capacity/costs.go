package capacity

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
)

// In a search every kind of work grows together, so its trials alone cannot tell the costs apart. Cost runs follow it:
// three that each lean on one kind of work at about the same CPU, one that drops every device, and a light one
// that shows how costs change with load.
const (
	costRunCount = 5
	costRunTime  = 12 * time.Second
	// costRunLoad is the CPU that a leaning run aims at, as a share of that at the greatest load which held.
	// It is high because work costs less when a relay is busy than when it wakes for each frame.
	costRunLoad = 0.6
	// beatGuess and envelopeGuess are rough costs, counted in deliveries. They only size the cost runs.
	beatGuess, envelopeGuess = 10, 70
	maxDropDevices           = 6000
	maxCostRunDevices        = 2000

	dropAt  = scenarios.Duration(4 * time.Second)
	dropFor = scenarios.Duration(costRunTime) - dropAt
)

func (x *search) wantsCosts() bool { return !x.SkipCosts && !x.Run.Virtual && x.found.MaxLoad > 0 }

// lacksCostRuns reports whether cost runs are wanted, possible and not yet made, as after a search with SkipCosts.
func (x *search) lacksCostRuns() bool {
	return x.wantsCosts() && slices.ContainsFunc(x.found.Trials, fittable) && len(x.found.CostRuns) < costRunCount
}

func (x *search) costScenarios() [costRunCount]scenarios.Scenario {
	heldAtEdge := func(t results.Trial) bool { return t.Load == x.found.MaxLoad && t.Verdict == results.Pass }
	edge := x.found.Trials[slices.IndexFunc(x.found.Trials, heldAtEdge)].Work
	budget := costRunLoad * (edge.Deliveries + beatGuess*edge.Beats + envelopeGuess*edge.Envelopes)
	costRun := func(name string, s scenarios.Scenario) scenarios.Scenario {
		s.Name, s.Duration, s.Events, s.Thresholds = name, scenarios.Duration(costRunTime), nil, nil
		s.Require = []results.CheckName{results.NoSilentLoss}
		return s
	}
	// lean offers that many beats and envelopes a second, from devices in groups of that size.
	lean := func(name string, devices, size, beats, envelopes float64) scenarios.Scenario {
		s := costRun(name, x.scenario)
		s.Population.Workspaces, s.Population.Version1 = nil, 0
		s.Population.Channels, s.Population.OneWorkspace, s.Beats.In = nil, false, ""
		s.Population.Devices, s.Population.WorkspaceSize = scenarios.Count(devices), scenarios.Count(size)
		// A beat every 1.2 s is within the published budget, however long the run.
		s.Beats.Every = scenarios.Duration(min(max(devices/beats, 1.2), 3600) * float64(time.Second))
		s.Writers.Share, s.Writers.Rate = 0.5, scenarios.Rate(min(2*envelopes/devices, 50))
		return s
	}
	light := costRun("cost-light", x.vary.at(x.scenario, x.found.MaxLoad))
	light.Population.Devices = max(light.Population.Devices/3, 2)
	drop := lean("cost-disconnects", min(edge.Connections, maxDropDevices), 25, 1, 5)
	drop.Drain = scenarios.Duration(time.Second) // only the devices' leaving is measured, so what is in flight does not matter
	drop.Events = []scenarios.Event{scenarios.NewEvent(scenarios.Drop)}
	drop.Events[0].At, drop.Events[0].For = dropAt, dropFor
	devices := min(edge.Connections, maxCostRunDevices)
	wide := min(devices, 100)
	return [...]scenarios.Scenario{
		lean("cost-beats", devices, 2, budget/(beatGuess+1), 5),
		lean("cost-deliveries", devices, wide, budget/(beatGuess+wide-1), 1),
		lean("cost-envelopes", devices, 2, 5, budget/(envelopeGuess+1)),
		drop,
		light,
	}
}

// findCosts makes the cost runs that the folder lacks, and fits the costs.
func (x *search) findCosts(ctx context.Context) error {
	c := x.found
	if !slices.ContainsFunc(c.Trials, fittable) {
		c.Notes = append(c.Notes, "No costs were fitted, since the relay's CPU and memory were not watched.")
		return nil
	}
	var useless []string
	for i, s := range x.costScenarios() {
		if i == len(c.CostRuns) {
			t, err := x.costRun(ctx, s)
			if err == nil && !useful(t, s) {
				t, err = x.costRun(ctx, s)
			}
			if err != nil {
				return fmt.Errorf("the %s run: %w", s.Name, err)
			}
			c.CostRuns = append(c.CostRuns, t)
			if err := x.save(); err != nil {
				return err
			}
		}
		if !useful(c.CostRuns[i], s) {
			useless = append(useless, s.Name)
		}
	}
	if len(useless) > 0 {
		c.Notes = append(c.Notes,
			"The costs are less sure, since these runs twice gave no usable figures: "+strings.Join(useless, ", ")+".")
	}
	c.Costs = fit(c)
	if c.Costs.Database == (results.ProcessCosts{}) && (x.Run.Target.RelayBin != "" || x.Run.Target.DatabaseURL != "") {
		c.Notes = append(c.Notes, "The database was not watched, so the costs leave it out.")
	}
	return nil
}

// useful reports whether a cost run measured what its scenario is for.
func useful(t results.Trial, s scenarios.Scenario) bool {
	if len(s.Events) > 0 {
		return t.DropCPU != nil
	}
	return fittable(t)
}

func (x *search) costRun(ctx context.Context, s scenarios.Scenario) (results.Trial, error) {
	t, r, err := x.run(ctx, s.Name, s, 0)
	if err == nil && r != nil && len(s.Events) > 0 {
		t.DropCPU = dropCPU(r)
	}
	return t, err
}

// dropCPU is the CPU seconds that the relay spent while every device left, or nil if some of that time was not measured.
// It leaves out the run's last second, in which the devices return.
func dropCPU(r *results.Result) *float64 {
	if r.Summary.Relay == nil || r.Summary.Partial {
		return nil
	}
	seconds := 0.0
	for _, p := range loaded(r) {
		at := time.Duration(p.Second) * time.Second
		if at >= dropAt.D() && at < costRunTime-time.Second {
			seconds += p.Gauges[results.RelayCPU]
		}
	}
	return &seconds
}
