package conform

import (
	"context"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/record"
)

// UnderStockCap splits the main run in two that each fit the 256 connections which a relay allows unless it is told otherwise.
// Each stall among beats needs 78 devices, so two of the four move to a short run of their own, and the population shrinks.
func UnderStockCap(whole scenarios.Scenario) (main, stalls scenarios.Scenario) {
	main, stalls = whole, whole
	main.Population.Devices, main.Events = 60, nil
	stalls.Population.Devices, stalls.Events, stalls.Require = 20, nil, judgedByStalls
	stalls.Duration = scenarios.Duration(time.Second)
	for _, e := range whole.Events {
		if e.Meanwhile != scenarios.SendEnvelope && e.Meanwhile != scenarios.SendOversizeBeat {
			main.Events = append(main.Events, e)
			continue
		}
		e.At = stalls.Duration
		stalls.Events, stalls.Duration = append(stalls.Events, e), stalls.Duration+e.For
	}
	return main, stalls
}

// judgedByStalls are the checks that the stalls which were moved put to the test.
var judgedByStalls = []results.CheckName{results.NoDisplacement, results.RefusalKeepsOpen}

// runStalls makes the run with those stalls, and hands what it found to the main run's record.
func (s *Side) runStalls(ctx context.Context, main *record.Record) error {
	r, err := s.run(ctx, main, "In the run with two of the stalled probes: ")
	if err != nil {
		return err
	}
	for name, e := range r.Measurements.Evidence {
		if slices.Contains(judgedByStalls, name) {
			addEvidence(main, name, results.Evidence{Seen: e.Seen, Notes: e.Notes, Doubts: e.Doubts})
		}
	}
	return nil
}
