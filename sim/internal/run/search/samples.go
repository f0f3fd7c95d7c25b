package search

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/verdict"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/forecast"
)

const (
	// sampleMargin is how many more samples a trial aims at than it needs, since their number is only estimated.
	sampleMargin = 1.25
	// longestTrial is as far as a trial on sockets is lengthened, and longestVirtualTrial one in virtual time.
	longestTrial        = 15 * time.Minute
	longestVirtualTrial = 24 * time.Hour
)

// samplesNeeded is how many latencies a threshold's figure needs before the verdict will judge it.
func samplesNeeded(f scenarios.Figure) float64 {
	if f.Measure == "" {
		return 0
	}
	return float64(verdict.SamplesNeeded(f.Percentile))
}

// sampleRates forecasts how many latencies of each kind a scenario gives in an average second.
func sampleRates(s scenarios.Scenario) map[results.Measure]float64 {
	// Backlogs are left out: they come once however long the run, and mostly from devices that are not timed yet.
	rates := func(s scenarios.Scenario) results.Work {
		load := forecast.Of(s)
		for i := range load.Events {
			load.Events[i].Backlog = demand.Stretch{}
		}
		return load.Mean().Work
	}
	all := rates(s)
	s.Relay.Presence = false
	writes := rates(s)
	return map[results.Measure]float64{results.Ack: writes.Envelopes, results.Delivery: writes.Deliveries, results.Beat: all.Deliveries - writes.Deliveries, results.Health: 1}
}

// scenarioAt is the scenario of a trial at that load. If the load is too light to give
// the thresholds enough samples in the scenario's time, the trial is made longer.
func (x *search) scenarioAt(load float64) (scenarios.Scenario, error) {
	s, limit := x.vary.at(x.scenario, load), longestTrial
	if x.Run.Virtual {
		limit = longestVirtualTrial
	}
	longest, rates := s.Duration.D(), sampleRates(s)
	for _, t := range s.Thresholds {
		needed, rate := samplesNeeded(t.Figure), x.sampleYield*rates[t.Figure.Measure]
		if rate == 0 {
			continue // a longer trial would give no more
		}
		seconds := math.Ceil(sampleMargin*needed/rate - 1e-6)
		if seconds > max(limit, s.Duration.D()).Seconds() {
			return s, fmt.Errorf("%s needs %s samples, which would take a trial of %s s; raise --min-%s or the scenario's rates, "+
				"give the scenario a threshold on a lower percentile, or ask for that long with --duration",
				t.Figure, words.Number(needed), words.Number(seconds), x.vary.name)
		}
		longest = max(longest, time.Duration(seconds)*time.Second)
	}
	if longest > s.Duration.D() {
		s = s.WithDuration(longest)
	}
	return s, nil
}

// checkSamples says which threshold of a whole run had too few samples, or returns "" if none did.
// It also corrects the estimate by which trials are lengthened, so that the next one has enough.
func (x *search) checkSamples(s scenarios.Scenario, r *results.Result) (shortage string) {
	for _, t := range s.Thresholds {
		got, needed := float64(r.Summary.Latency[t.Figure.Measure].Count), samplesNeeded(t.Figure)
		if got >= needed {
			continue
		}
		shortage = cmp.Or(shortage, fmt.Sprintf("%s had %s of the %s samples that it needs: raise --duration, or the scenario's rates",
			t.Figure, words.Number(got), words.Number(needed)))
		expected := sampleRates(s)[t.Figure.Measure] * s.Duration.D().Seconds()
		if got > 0 && expected > 0 {
			x.sampleYield = min(x.sampleYield, got/expected)
		}
	}
	return shortage
}
