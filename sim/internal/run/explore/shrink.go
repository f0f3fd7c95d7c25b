package explore

import (
	"slices"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/traffic/kinds"
)

// shrink makes a scenario smaller for as long as it still fails.
func shrink(s scenarios.Scenario, fails func(scenarios.Scenario) bool) scenarios.Scenario {
	for {
		candidates := smaller(s)
		i := slices.IndexFunc(candidates, fails)
		if i < 0 {
			return s
		}
		s = candidates[i]
	}
}

// smaller lists the scenarios one step simpler than s, the boldest first.
func smaller(s scenarios.Scenario) (all []scenarios.Scenario) {
	original := string(s.YAML())
	try := func(change func(*scenarios.Scenario)) {
		c := s
		c.Events = slices.Clone(s.Events)
		change(&c)
		if c.Validate() == nil && string(c.YAML()) != original {
			all = append(all, c)
		}
	}
	half := func(d scenarios.Duration) scenarios.Duration {
		return scenarios.Duration((d.D() / 2).Truncate(time.Second))
	}
	for i := range s.Events {
		try(func(c *scenarios.Scenario) { c.Events = slices.Delete(c.Events, i, i+1) })
	}
	for _, m := range kinds.Models {
		if m.Omit != nil {
			try(m.Omit)
		}
	}
	for _, devices := range []scenarios.Count{2, s.Population.Devices / 2, s.Population.Devices - 1} {
		try(func(c *scenarios.Scenario) { c.Population.Devices = devices })
	}
	try(func(c *scenarios.Scenario) { c.Population.Groups = 1 })
	try(func(c *scenarios.Scenario) {
		c.Population.Channels, c.Population.DevicesPerPerson, c.Beats.In = nil, 0, ""
	})
	try(func(c *scenarios.Scenario) { c.Population.Version1 = 0 })
	try(func(c *scenarios.Scenario) { c.Population.Delegated = 0 })
	for _, m := range kinds.Models {
		for _, change := range m.Simpler {
			try(change)
		}
	}
	for i, e := range s.Events {
		try(func(c *scenarios.Scenario) { c.Events[i].At = 0 })
		try(func(c *scenarios.Scenario) { c.Events[i].At = half(e.At) })
		try(func(c *scenarios.Scenario) { c.Events[i].For = half(e.For) })
		try(func(c *scenarios.Scenario) { c.Events[i].Bandwidth = 0 })
		try(func(c *scenarios.Scenario) { c.Events[i].Channel = "" })
	}
	second := scenarios.Duration(time.Second)
	for _, duration := range []scenarios.Duration{half(s.Duration), s.Duration - 5*second, s.Duration - second} {
		try(func(c *scenarios.Scenario) { c.Duration = scenarios.Duration(duration.D().Truncate(time.Second)) })
	}
	return all
}
