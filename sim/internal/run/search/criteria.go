package search

import (
	"cmp"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
)

// withCriteria adds the default thresholds on whatever the scenario has none of its own for. A service level that it states takes their place.
func withCriteria(s scenarios.Scenario) scenarios.Scenario {
	own := s.Thresholds
	s.Thresholds = slices.Clone(own)
	add := func(f scenarios.Figure, most time.Duration, abort scenarios.Switch) {
		covered := slices.ContainsFunc(own, func(t scenarios.Threshold) bool {
			return t.Figure.Counter == f.Counter && t.Figure.Measure == f.Measure
		})
		if !covered {
			limit := &scenarios.Limit{Value: int64(most), IsTime: f.Counter == ""}
			s.Thresholds = append(s.Thresholds, scenarios.Threshold{Figure: f, Max: limit, Abort: abort})
		}
	}
	const prompt = 250 * time.Millisecond
	if writes(s) {
		add(scenarios.Figure{Measure: results.Ack, Percentile: 99}, cmp.Or(s.Service.Ack.D(), prompt), false)
		add(scenarios.Figure{Measure: results.Delivery, Percentile: 99}, cmp.Or(s.Service.Delivery.D(), prompt), false)
		// A trial that is far past the edge has nothing more to teach, so this one stops it early.
		add(scenarios.Figure{Measure: results.Ack, Percentile: 50}, max(2*time.Second, 2*s.Service.Ack.D()), true)
	} else if s.Relay.Presence {
		add(scenarios.Figure{Measure: results.Beat, Percentile: 99}, prompt, false)
	}
	add(scenarios.Figure{Counter: results.ConnectsRefused}, 0, false)
	if writes(s) {
		add(scenarios.Figure{Counter: results.EnvelopesRefused}, 0, false)
	}
	if s.Relay.Presence {
		add(scenarios.Figure{Counter: results.HealthyBeatsShed}, 0, false)
	}
	return s
}

// writes reports whether a scenario sends envelopes, from its writers or in a burst.
func writes(s scenarios.Scenario) bool {
	return plan.Has(s, scenarios.EnvelopeBurst) || s.Writes()
}
