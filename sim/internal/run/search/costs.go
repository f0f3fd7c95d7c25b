package search

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/diagnose"
	"wealdsim/sim/internal/model/fit"
)

func (x *search) wantsCosts() bool { return !x.SkipCosts && !x.Run.Virtual && x.found.MaxLoad > 0 }

// lacksCostRuns reports whether cost runs are wanted, possible and not yet made, as after a search with SkipCosts.
func (x *search) lacksCostRuns() bool {
	return x.wantsCosts() && slices.ContainsFunc(x.found.Trials, fit.Usable) && len(x.found.CostRuns) < len(x.costScenarios())
}

// findCosts makes the cost runs that the folder lacks, and fits the costs.
func (x *search) findCosts(ctx context.Context) error {
	c := x.found
	if !slices.ContainsFunc(c.Trials, fit.Usable) {
		c.Notes = append(c.Notes, "No costs were fitted, since the relay's CPU and memory were not watched.")
		return nil
	}
	var useless []string
	all := x.costScenarios()
	for _, s := range all[min(len(c.CostRuns), len(all)):] {
		x.Run.Dashboard.Expect(s.Name)
	}
	for i, s := range all {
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
	c.Costs = fit.Costs(c)
	if c.Costs.Database == (results.ProcessCosts{}) && (x.Run.Target.RelayBin != "" || x.Run.Target.DatabaseURL != "") {
		c.Notes = append(c.Notes, "The database was not watched, so the costs leave it out.")
	}
	return nil
}

// useful reports whether a cost run measured what its scenario is for.
func useful(t results.Trial, s scenarios.Scenario) bool {
	switch s.Name {
	case disconnectsRun:
		return t.DropCPU != nil
	case rowRun:
		return t.MostWrites != nil
	}
	return fit.Usable(t)
}

func (x *search) costRun(ctx context.Context, s scenarios.Scenario) (results.Trial, error) {
	t, r, err := x.run(ctx, s.Name, s, 0)
	switch {
	case err != nil || r == nil:
	case s.Name == disconnectsRun:
		t.DropCPU = dropCPU(r)
	case s.Name == rowRun:
		t.MostWrites = mostWrites(r)
	}
	return t, err
}

// mostWrites is the envelopes that were acknowledged in the median second under load, or nil if none were.
func mostWrites(r *results.Result) *float64 {
	var acked []int64
	for _, p := range diagnose.Loaded(r).Points {
		acked = append(acked, p.Counts[results.EnvelopesAcked])
	}
	if slices.Sort(acked); len(acked) == 0 || acked[len(acked)/2] == 0 {
		return nil
	}
	return new(float64(acked[len(acked)/2]))
}

// dropCPU is the CPU seconds that the relay spent while every device left, or nil if some of that time was not measured.
// It leaves out the run's last second, in which the devices return.
func dropCPU(r *results.Result) *float64 {
	if r.Summary.Relay == nil || r.Summary.Partial {
		return nil
	}
	seconds := 0.0
	for _, p := range diagnose.Loaded(r).Points {
		at := time.Duration(p.Second) * time.Second
		if at >= dropAt.D() && at < costRunTime-time.Second {
			seconds += p.Gauges[results.RelayCPU]
		}
	}
	return &seconds
}
