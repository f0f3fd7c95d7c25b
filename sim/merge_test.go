package sim

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
)

// twoShards are halves of a 20 s run on that target, started so far apart, each of which saw a relay use 2 s of CPU and 100 bytes.
func twoShards(t *testing.T, target string, apart time.Duration) []*results.Result {
	s := load(t, "smoke", "duration=20s")
	var shards []*results.Result
	for i := range 2 {
		shards = append(shards, &results.Result{
			Scenario: s.YAML(),
			Series:   results.Series{Step: 1, Points: []results.Sample{{Gauges: map[results.Gauge]float64{results.RelayMemory: 100}}}},
			Summary: results.Summary{
				Engine: results.SocketEngine, Target: target, Version: "1", Started: time.Unix(0, 0).Add(time.Duration(i) * apart),
				RelayClock: time.Unix(0, 0).Add(time.Duration(i) * apart),
				Shard:      &results.Shard{Part: i + 1, Of: 2}, Relay: &results.Usage{CPUSeconds: 2, PeakRSS: 100},
			},
		})
	}
	return shards
}

func TestMergeRefusesShardsOfDifferentThings(t *testing.T) {
	for says, change := range map[string]func(*results.Summary){
		"different targets":      func(s *results.Summary) { s.Target = "the relay at ws://127.0.0.1:2/relay" },
		"different engines":      func(s *results.Summary) { s.Engine = results.VirtualEngine },
		"releases of wealdsim":   func(s *results.Summary) { s.Version = "2" },
		"relay_sha256: 1234":     func(s *results.Summary) { s.Setup = map[string]string{"relay_sha256": "1234"} },
		"itself shard 3 of 2":    func(s *results.Summary) { s.Shard.Part = 3 },
		"shard 1 is given twice": func(s *results.Summary) { s.Shard.Part = 1 },
	} {
		shards := twoShards(t, "wealdrelay 0.1.27", 0)
		change(&shards[1].Summary)
		if _, err := Merge(shards, ""); !errors.Is(err, ErrUsage) || !strings.Contains(err.Error(), says) {
			t.Errorf("want %q, and got %v", says, err)
		}
	}
}

func TestMergeReportsOnlyWholeTotals(t *testing.T) {
	const own, shared = "wealdrelay 0.1.27", "the relay at ws://127.0.0.1:1/relay"
	seen := &results.Usage{CPUSeconds: 2, PeakRSS: 100}
	for name, c := range map[string]struct {
		target string
		apart  time.Duration
		second *results.Usage
		want   results.Usage
		gap    bool
	}{
		"a relay each":                    {own, time.Hour, seen, results.Usage{CPUSeconds: 4, PeakRSS: 200}, false},
		"one of them unmeasured":          {own, 0, nil, results.Usage{}, true},
		"one of them without CPU":         {own, 0, &results.Usage{PeakRSS: 100}, results.Usage{}, true},
		"shared, and watched twice":       {shared, time.Second, seen, *seen, false},
		"shared, and watched once":        {shared, time.Second, nil, *seen, false},
		"shared in turns":                 {shared, time.Minute, seen, results.Usage{CPUSeconds: 4, PeakRSS: 100}, false},
		"shared in turns, one unwatched":  {shared, time.Minute, nil, results.Usage{}, true},
		"shared, with a part overlapping": {shared, 10 * time.Second, seen, results.Usage{}, false},
	} {
		shards := twoShards(t, c.target, c.apart)
		shards[1].Summary.Relay = c.second
		r := must(Merge(shards, ""))
		gap := slices.ContainsFunc(r.Summary.Reasons, func(reason string) bool { return strings.Contains(reason, "shard 2 did not") })
		got := r.Summary.Relay
		if (got == nil) != (c.want == results.Usage{}) || (got != nil && *got != c.want) || gap != c.gap {
			t.Errorf("%s: the relay has %+v, with the reasons %q", name, got, r.Summary.Reasons)
		}
		if memory := r.Series.Points[0].Gauges[results.RelayMemory]; memory != float64(c.want.PeakRSS) {
			t.Errorf("%s: the series has %g bytes", name, memory)
		}
	}
}

func TestMergeDoesNotTrustTheShardsOwnClocks(t *testing.T) {
	for _, skew := range []time.Duration{0, 10 * time.Second, 20 * time.Second, -time.Hour} {
		for apart, want := range map[time.Duration]float64{0: 2, time.Hour: 4} {
			shards := twoShards(t, "the relay at ws://127.0.0.1:1/relay", apart)
			shards[1].Summary.Started = shards[1].Summary.Started.Add(skew)
			if got := must(Merge(shards, "")).Summary.Relay; got == nil || got.CPUSeconds != want {
				t.Errorf("%s apart, with a skew of %s: %+v", apart, skew, got)
			}
		}
	}
	shards := twoShards(t, "the relay at ws://127.0.0.1:1/relay", 20*time.Second)
	shards[0].Summary.RelayClock = time.Time{}
	if got := must(Merge(shards, "")).Summary; got.Relay != nil || !strings.Contains(strings.Join(got.Notes, ""), "no clock in common") {
		t.Errorf("without the relay's clock: %+v, %q", got.Relay, got.Notes)
	}
}
