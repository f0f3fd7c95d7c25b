package search

import (
	"fmt"
	"math"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
)

// dimension is what a search varies.
type dimension struct {
	name, unit  string
	least, most float64 // the default range
	whole       bool    // loads are whole numbers
	apply       func(*scenarios.Scenario, float64)
}

var dimensions = []dimension{{
	name: "devices", unit: "devices", least: 250, whole: true,
	apply: func(s *scenarios.Scenario, load float64) { *s = s.WithDevices(int(load)) },
}, {
	name: "group-size", unit: "devices in a group", least: 5, most: 1000, whole: true,
	apply: func(s *scenarios.Scenario, load float64) {
		pop := s.Population
		pop.WorkspaceSize, pop.Workspaces, pop.OneWorkspace = scenarios.Count(load), nil, false
		*s = s.WithPopulation(pop)
	},
}, {
	name: "write-rate", unit: "envelopes a minute from each writer", least: 3, most: 600,
	apply: func(s *scenarios.Scenario, load float64) { s.Writers.Rate = scenarios.Rate(load / 60) },
}}

func dimensionNamed(name string) (dimension, error) {
	var names []string
	for _, d := range dimensions {
		if d.name == name || name == "" {
			return d, nil
		}
		names = append(names, d.name)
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
