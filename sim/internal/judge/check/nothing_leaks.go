package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
)

// rounds is how many equal stretches the load is cut into. The first lets the relay warm up, and is not judged.
const rounds = 5

const seenResources = "resources"

var nothingLeaks = rule{
	name:   results.NothingLeaks,
	says:   "† After rounds of the same work, in which connections come and go, the relay's memory, descriptors and threads have stopped growing.",
	strict: true,
	needs: func(p *plan.Plan) string {
		return unless(repeatsItself(p.Scenario), fmt.Sprintf("%s or more with churn, and no event that lasts for only part of the load", rounds*policy.ShortestRound))
	},
	loadSensitive: inAnyScenario,
	watch:         func(*evidence) {},
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenResources], "growth had stopped", "the relay's process was not watched for the whole load")
	},
}

// resource is something that a relay can leak.
type resource struct {
	gauge results.Gauge
	name  string
	slack float64 // what it may gain in a round, beside a share of what it was
	words func(int64) string
}

var resources = []resource{
	{results.RelayMemory, "memory", policy.MemoryGain, words.Bytes[int64]},
	{results.RelayFiles, "descriptors", policy.CountGain, words.Count[int64]},
	{results.RelayThreads, "threads", policy.CountGain, words.Count[int64]},
}

func repeatsItself(s scenarios.Scenario) bool {
	partly := func(e scenarios.Event) bool {
		return e.At > 0 || e.End() < s.Duration.D() || e.RampTo > 0 || (e.Do != scenarios.Churn && e.Do != scenarios.Reset && e.Do.Family() != scenarios.Traffic)
	}
	churns := func(e scenarios.Event) bool { return e.Do == scenarios.Churn }
	return s.Duration.D() >= rounds*policy.ShortestRound && slices.ContainsFunc(s.Events, churns) && !slices.ContainsFunc(s.Events, partly)
}

// Growth puts into a result's measurements what its series shows of leaks, if its load repeats itself and its relay was watched.
func Growth(r *results.Result, s scenarios.Scenario) {
	if !repeatsItself(s) || r.Summary.Modelled() || r.Summary.Relay == nil {
		return
	}
	var e results.Evidence
	for _, res := range resources {
		floors := res.floors(r.Series, s.Duration.D())
		if slices.Contains(floors, 0) {
			continue
		}
		var levels []string
		for _, level := range floors {
			levels = append(levels, res.words(int64(level)))
		}
		grew := fmt.Sprintf("the relay's %s grew in every round of the same work: %s", res.name, strings.Join(levels, ", "))
		switch {
		case !res.leaks(floors):
			e.Add(results.Evidence{Seen: map[string]int64{seenResources: 1}, Notes: []string{fmt.Sprintf("%s from %s to %s", res.name, levels[0], levels[len(levels)-1])}})
		case res.gauge == results.RelayMemory && backlogged(r.Measurements):
			e.Add(results.Evidence{Doubts: []string{grew + ", but frames were piling up in it"}})
		default:
			e.Add(results.Evidence{Violations: 1, Witnesses: []results.Witness{{What: grew}}})
		}
	}
	r.Measurements.Add(results.Measurements{}) // which makes its maps
	r.Measurements.Evidence[results.NothingLeaks] = e
}

// backlogged reports whether frames waited for long enough to be held from one round to the next. The cause may be the generator's.
func backlogged(m results.Measurements) bool {
	return max(m.Histograms[results.Delivery].Percentile(99), m.Histograms[results.Beat].Percentile(99)) > policy.ShortestRound
}

// floors returns the least that the relay held in each round after the first, or 0 where it was not read. The least leaves out what was only in flight.
func (r resource) floors(series results.Series, duration time.Duration) []float64 {
	floors := make([]float64, rounds-1)
	for _, p := range series.Points {
		round := int(time.Duration(p.Second)*time.Second*rounds/duration) - 1
		if level := p.Gauges[r.gauge]; round >= 0 && round < len(floors) && level > 0 && (floors[round] == 0 || level < floors[round]) {
			floors[round] = level
		}
	}
	return floors
}

// leaks reports whether the resource gained more than it may in every round, and was not levelling off, as a pool or a cache that fills does.
func (r resource) leaks(floors []float64) bool {
	least := max(r.slack+policy.GainShare*floors[0], (floors[1]-floors[0])*policy.LevellingOff)
	for i := 1; i < len(floors); i++ {
		if floors[i]-floors[i-1] <= least {
			return false
		}
	}
	return true
}
