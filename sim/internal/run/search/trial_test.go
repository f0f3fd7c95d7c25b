package search

import (
	"errors"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

// spoilers are the ways in which the generator can ruin a run that would have passed.
var spoilers = map[string]func(*results.Result){
	"it fell behind": func(r *results.Result) {
		r.Summary.Verdict = results.Inconclusive
		r.Measurements.Histograms = map[results.Measure]results.Histogram{results.Lag: {{400_000, 100}}}
	},
	"it paused once, and a counter passed its limit": func(r *results.Result) {
		r.Summary.Verdict = results.Fail
		r.Summary.Thresholds = []results.Threshold{{Figure: string(results.HealthyBeatsShed), Verdict: results.Fail}}
		r.Measurements.Histograms = map[results.Measure]results.Histogram{results.Lag: {{100, 10_000}, {20_000_000, 1}}}
	},
	"it filled its cores": func(r *results.Result) {
		r.Summary.Verdict = results.Fail
		r.Series.Points = []results.Sample{{Gauges: map[results.Gauge]float64{results.GeneratorCPU: 1.9}}}
	},
}

// changed is the relay with something done to the result of each run for which when is true. Runs are counted from 1.
func (relay inventedRelay) changed(when func(run int) bool, change func(*results.Result)) inventedRelay {
	run := 0
	return func(s scenarios.Scenario) (*results.Result, error) {
		r, err := relay(s)
		run++
		if when(run) {
			change(r)
		}
		return r, err
	}
}

func always(int) bool { return true }

func TestOneSpoiledTrialChangesNothing(t *testing.T) {
	want := holding(300).finds(t, newOptions(t), 300)
	for name, spoil := range spoilers {
		for _, spoiled := range []int{1, len(want.Trials)} {
			c := holding(300).changed(func(run int) bool { return run == spoiled }, spoil).finds(t, newOptions(t), 300)
			first, second := c.Trials[spoiled-1], c.Trials[spoiled]
			if c.MaxLoad != want.MaxLoad || c.AtLeast || first.Verdict != results.Inconclusive || second.Load != first.Load ||
				first.Folder == second.Folder || !hasNote(c, "tried again: 1") {
				t.Errorf("%s in trial %d: %+v", name, spoiled, c)
			}
		}
	}
}

func TestASearchOfSpoiledTrialsBlamesTheGenerator(t *testing.T) {
	for name, spoil := range spoilers {
		c, err := holding(300).changed(always, spoil).search(t.Context(), steady(t), newOptions(t))
		if err != nil || c.MaxLoad != 0 || !c.AtLeast || c.Bottleneck != results.ByGenerator {
			t.Errorf("%s: %+v, %v", name, c, err)
		}
	}
}

func TestTheGeneratorsOwnLimitIsNotACap(t *testing.T) {
	got := unconnected(steady(t), sim.ConnectError{Connected: 5, Of: 9, OwnLimit: true, AtCap: true}, "paused")
	if got.Verdict != results.Inconclusive || got.Bottleneck != results.ByGenerator {
		t.Errorf("%+v", got)
	}
}

func TestAProvenFailureStandsBesideASlowGenerator(t *testing.T) {
	for name, prove := range map[string]func(*results.Summary){
		"a violation": func(s *results.Summary) { s.Checks = []results.Check{{Verdict: results.Fail, Violations: 1}} },
		"a latency": func(s *results.Summary) {
			s.Thresholds = []results.Threshold{{Figure: "ack.p99", Verdict: results.Fail}}
		},
	} {
		c, err := holding(300).changed(always, func(r *results.Result) {
			spoilers["it fell behind"](r)
			r.Summary.Verdict = results.Fail
			prove(&r.Summary)
		}).search(t.Context(), steady(t), newOptions(t))
		if err != nil || c.MaxLoad != 0 || c.AtLeast || c.Bottleneck == results.ByGenerator {
			t.Errorf("%s: %+v, %v", name, c, err)
		}
	}
}

func TestAGapInTheWatchedFiguresIsRetriedAndThenEndsTheSearch(t *testing.T) {
	gap := func(r *results.Result) {
		r.Summary.Verdict, r.Summary.Reasons = results.Inconclusive, []string{"The relay's process was lost."}
	}
	holding(300).changed(func(run int) bool { return run == 1 }, gap).finds(t, newOptions(t), 300)
	c, err := holding(300).changed(always, gap).search(t.Context(), steady(t), newOptions(t))
	if !says(err, "process was lost") || c.Finished || c.MaxLoad != 0 {
		t.Errorf("%+v, %v", c, err)
	}
}

func TestALightTrialIsLengthenedUntilItsPercentilesHaveSamples(t *testing.T) {
	for _, c := range []struct {
		overrides []string
		measure   results.Measure
		seconds   float64
	}{
		{[]string{"duration=5s"}, results.Ack, 125}, // 50 devices write one envelope a second
		{[]string{"duration=200s"}, results.Ack, 200},
		{[]string{"duration=2s", "writers.share=0%", "population.workspace_size=2"}, results.Beat, 50},
	} {
		s := steady(t, append(c.overrides, "require=[presence-is-authentic]")...)
		opts := Options{Run: sim.Options{Virtual: true, Out: t.TempDir()}, Least: 50, Most: 50}
		found, err := Find(t.Context(), s, opts)
		if err != nil || found.MaxLoad != 50 || len(found.Trials) != 2 || found.Trials[0].Seconds != c.seconds {
			t.Fatalf("%v: %+v, %v", c.overrides, found, err)
		}
		r, err := results.Open(opts.Run.Out + "/trial-01")
		if err != nil || r.Summary.Latency[c.measure].Count < 100 || hasNote(found, "enough samples") != (c.seconds < 200) {
			t.Errorf("%v: %v, %v, %v", c.overrides, r.Summary.Latency, found.Notes, err)
		}
	}
}

func TestTheSamplesOfBurstsAndAttestationsCount(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"writers: {share: 0%}, attestations: {every: 100s}":                                             250 * time.Second,
		"writers: {share: 40%, rate: 0}, events: [{at: 0s, for: 10s, do: envelope-burst, rate: 6/min}]": 125 * time.Second,
	} {
		s, err := scenarios.Parse("test", []byte("{duration: 20s, population: {devices: 50}, thresholds: [{figure: ack.p99, max: 1s}], "+text+"}"))
		if err != nil {
			t.Fatal(err)
		}
		x := newSearch(s, newOptions(t))
		x.vary = dimensions[0]
		if s, err = x.scenarioAt(50); err != nil || s.Duration.D() != want {
			t.Errorf("%s runs for %s, want %s: %v", text, s.Duration, want, err)
		}
	}
}

func TestATrialNeverPassesOnTooFewSamples(t *testing.T) {
	acking := func(perSecond float64) inventedRelay {
		return holding(400).changed(always, func(r *results.Result) {
			r.Summary.Latency[results.Ack] = results.Latency{Count: int64(perSecond * r.Summary.Duration)}
		})
	}
	c := acking(1).finds(t, newOptions(t), 400)
	if c.Trials[0].Verdict != results.Inconclusive || c.Trials[1].Verdict != results.Pass || c.Trials[1].Ack.Count < 100 {
		t.Errorf("%+v", c.Trials)
	}
	c, err := acking(0).search(t.Context(), steady(t), newOptions(t))
	if !says(err, "ack.p99 had 0 of the 100 samples") || c.MaxLoad != 0 {
		t.Errorf("%+v, %v", c, err)
	}
}

func TestALoadTooLightForAnyTrialSaysWhatToChange(t *testing.T) {
	opts := newOptions(t)
	opts.Least = 2
	if _, err := holding(300).search(t.Context(), steady(t), opts); !errors.Is(err, sim.ErrUsage) || !says(err, "raise --min-devices") {
		t.Error(err)
	}
}

func TestCostRunsFollowASearchThatSkippedThemAndAreRetried(t *testing.T) {
	made := map[string]int{}
	var relay inventedRelay = func(s scenarios.Scenario) (*results.Result, error) {
		r, err := holding(400)(s)
		made[s.Name]++
		if s.Name != "cost-disconnects" && (s.Name != "cost-beats" || made[s.Name] > 1) {
			r.Summary.Relay = &results.Usage{CPUSeconds: 1, PeakRSS: 1 << 20}
		}
		return r, err
	}
	opts := newOptions(t)
	trials := len(relay.finds(t, opts, 400).Trials)
	opts.SkipCosts = false
	c := relay.finds(t, opts, 400)
	if c.Costs == nil || made["steady"] != trials || made["cost-beats"] != 2 || made["cost-light"] != 1 ||
		c.CostRuns[3].DropCPU != nil || !hasNote(c, "no usable figures: cost-disconnects, cost-one-row.") {
		t.Errorf("after the runs %v: %+v", made, c)
	}
}
