package capacity

import (
	"fmt"
	"math"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
)

// dimension is what a search varies.
type dimension struct {
	name, unit  string
	least, most float64 // the defaults
	whole       bool
	apply       func(*scenarios.Scenario, float64)
}

var dimensions = []dimension{
	{"devices", "devices", 250, 0, true, func(s *scenarios.Scenario, load float64) { s.Population.Devices = scenarios.Count(load) }},
	{"group-size", "devices in a group", 5, 1000, true, func(s *scenarios.Scenario, load float64) {
		s.Population.WorkspaceSize, s.Population.Workspaces = scenarios.Count(load), nil
	}},
	{"write-rate", "envelopes a minute from each writer", 3, 600, false, func(s *scenarios.Scenario, load float64) { s.Writers.Rate = scenarios.Rate(load / 60) }},
}

func dimensionNamed(name string) (dimension, error) {
	var names []string
	for _, d := range dimensions {
		if names = append(names, d.name); d.name == name || name == "" {
			return d, nil
		}
	}
	return dimension{}, words.Unknown("thing to vary", name, names)
}

func (d dimension) isDevices() bool { return d.name == dimensions[0].name }

func (d dimension) round(load float64) float64 {
	if d.whole {
		return math.Round(load)
	}
	return math.Round(load*100) / 100
}

func (d dimension) at(s scenarios.Scenario, load float64) scenarios.Scenario {
	d.apply(&s, load)
	return s
}

func (d dimension) describe(load float64) string {
	return fmt.Sprintf("%s %s", words.Number(load), d.unit)
}

// withCriteria adds the default thresholds on whatever the scenario has none of its own for.
func withCriteria(s scenarios.Scenario) scenarios.Scenario {
	s.Thresholds = slices.Clone(s.Thresholds)
	own := slices.Clone(s.Thresholds)
	add := func(f scenarios.Figure, most time.Duration) {
		if !slices.ContainsFunc(own, func(t scenarios.Threshold) bool {
			return t.Figure.Counter == f.Counter && t.Figure.Measure == f.Measure
		}) {
			limit := &scenarios.Limit{Value: int64(most), IsTime: f.Counter == ""}
			s.Thresholds = append(s.Thresholds, scenarios.Threshold{Figure: f, Max: limit, Abort: f.Percentile == 50})
		}
	}
	add(scenarios.Figure{Measure: results.Ack, Percentile: 99}, 250*time.Millisecond)
	add(scenarios.Figure{Measure: results.Delivery, Percentile: 99}, 250*time.Millisecond)
	// A trial that is far past the edge has nothing more to teach.
	add(scenarios.Figure{Measure: results.Ack, Percentile: 50}, 2*time.Second)
	add(scenarios.Figure{Counter: results.ConnectsRefused}, 0)
	add(scenarios.Figure{Counter: results.EnvelopesRefused}, 0)
	add(scenarios.Figure{Counter: results.HealthyBeatsShed}, 0)
	return s
}
