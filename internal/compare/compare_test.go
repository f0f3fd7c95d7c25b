package compare

import (
	"math"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"wealdsim/internal/markdown"
	"wealdsim/results"
)

// invented makes each run unlike every other, so that none is taken for a copy.
var invented atomic.Int64

// runs invents six whose figures vary by that share from run to run, and whose p99s by three times as much.
func runs(rng *rand.Rand, slower, noise float64) (side Side) {
	around := func(v, noise float64) *float64 { return new(v * slower * math.Exp(noise*rng.NormFloat64())) }
	latency := func() results.Latency {
		return results.Latency{Count: 100, P50: around(2, noise), P99: around(9, 3*noise)}
	}
	for range 6 {
		side = append(side, &results.Result{Scenario: []byte("duration: 10s"), Summary: results.Summary{
			Scenario: "steady", Engine: results.SocketEngine, Verdict: results.Pass,
			Latency:   map[results.Measure]results.Latency{results.Ack: latency(), results.Delivery: latency()},
			Counters:  map[results.Counter]int64{results.BeatsDelivered: 1000},
			Generator: results.Usage{PeakRSS: invented.Add(1)},
			Relay:     &results.Usage{CPUSeconds: *around(1, noise), PeakRSS: int64(*around(1e8, noise) / slower)},
		}})
	}
	return side
}

func judge(t *testing.T, base, changed Side, gates ...string) *results.Comparison {
	t.Helper()
	c, err := Compare(base, changed, Options{Gates: gates, Tolerance: 0.1})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSixRunsASideTellAQuarterSlowerFromTheSame(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	alarms, caught := 0, 0
	for range 200 {
		if judge(t, runs(rng, 1, 0.08), runs(rng, 1, 0.08)).Verdict == results.Fail {
			alarms++
		}
		if judge(t, runs(rng, 1, 0.08), runs(rng, 1.25, 0.08)).Verdict == results.Fail {
			caught++
		}
	}
	if alarms > 10 || caught < 190 {
		t.Errorf("of 200, %d false alarms and %d regressions caught", alarms, caught)
	}
}

func TestTheGeneratorsCPUCancelsAMachineThatChangesSpeed(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	unsteady := func(slower float64) Side {
		side := runs(rng, slower, 0.01)
		for i, r := range side {
			speed := 1 + float64(i)/5
			r.Summary.Relay.CPUSeconds *= speed
			r.Summary.Generator.CPUSeconds = speed
		}
		return side
	}
	for _, c := range []struct {
		gate   string
		slower float64
		want   results.Verdict
	}{
		{"relay_cpu_per_delivery", 1.25, results.Pass},
		{"relay_cpu_over_generator", 1.25, results.Fail},
		{"relay_cpu_over_generator", 1, results.Pass},
	} {
		if got := judge(t, unsteady(1), unsteady(c.slower), c.gate); got.Verdict != c.want {
			t.Errorf("%s at %g times the cost: %s, want %s", c.gate, c.slower, got.Verdict, c.want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	six := func(slower float64) Side { return runs(rng, slower, 0.01) }
	with := func(side Side, change func(*results.Summary)) Side { change(&side[0].Summary); return side }
	failing := func(s *results.Summary) {
		s.Checks = []results.Check{{Name: results.NoSilentLoss, Verdict: results.Fail}}
	}
	for name, c := range map[string]struct {
		base, changed Side
		gates         []string
		want          results.Verdict
	}{
		"within the tolerance":        {six(1), six(1.05), nil, results.Pass},
		"better":                      {six(1), six(0.5), nil, results.Pass},
		"worse with no spread at all": {runs(rng, 1, 0), runs(rng, 1.2, 0), nil, results.Fail},
		"worse where nothing gates":   {six(1), six(2), []string{"relay_peak_memory"}, results.Pass},
		"a gate that is not measured": {six(1), six(1), []string{"beat.p99"}, results.Inconclusive},
		"five runs":                   {six(1), six(2)[:5], nil, results.Inconclusive},
		"one run is partial":          {six(1), with(six(1), func(s *results.Summary) { s.Partial = true }), nil, results.Fail},
		"a check newly fails":         {six(1)[:1], with(six(1), failing)[:1], nil, results.Fail},
		"a check failed before too":   {with(six(1), failing), with(six(1), failing), nil, results.Pass},
	} {
		if got := judge(t, c.base, c.changed, c.gates...); got.Verdict != c.want {
			t.Errorf("%s: %s, want %s: %v", name, got.Verdict, c.want, got.Reasons)
		}
	}
}

func TestWhatIsMissingOrThinIsSaidAndNeverCounted(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	six := func() Side { return runs(rng, 1, 0.01) }
	// changed alters the first n runs of a side.
	changed := func(side Side, n int, change func(*results.Summary)) Side {
		for _, r := range side[:n] {
			change(&r.Summary)
		}
		return side
	}
	unwatched := func(s *results.Summary) { s.Relay = nil }
	thin := func(s *results.Summary) {
		ack := s.Latency[results.Ack]
		ack.Count = 60
		s.Latency[results.Ack] = ack
	}
	for name, c := range map[string]struct {
		base, changed Side
		gates         []string
		want          results.Verdict
		says          string
	}{
		"the new runs were not watched": {six(), changed(six(), 6, unwatched), nil, results.Inconclusive,
			"relay_cpu_per_delivery was not measured in 6 of the 6 conclusive new runs"},
		"the base runs were not watched": {changed(six(), 6, unwatched), six(), nil, results.Inconclusive,
			"relay_peak_memory was not measured in 6 of the 6 conclusive base runs"},
		"some of many were not watched": {six(), changed(append(six(), six()...), 6, unwatched), nil, results.Pass,
			"not measured in 6 of the 12"},
		"none was watched": {changed(six(), 6, unwatched), changed(six(), 6, unwatched), nil, results.Pass,
			"not checked: relay_cpu_per_delivery, relay_peak_memory."},
		"too few samples for p99": {changed(six(), 6, thin), changed(six(), 6, thin), nil, results.Inconclusive,
			"ack.p99 needs 100 samples, and is left out of 6 of the 6 conclusive new runs, which need up to 40 more"},
		"enough for the median": {six(), changed(six(), 6, thin), []string{"ack.p50"}, results.Pass, "ack.p99 needs 100 samples"},
	} {
		got := judge(t, c.base, c.changed, c.gates...)
		if got.Verdict != c.want || !strings.Contains(strings.Join(got.Warnings, " "), c.says) {
			t.Errorf("%s: %s, want %s: %q", name, got.Verdict, c.want, got.Warnings)
		}
		for _, f := range got.Figures {
			if f.Verdict == results.Better || f.Verdict == results.Worse {
				t.Errorf("%s: %s is %s", name, f.Name, f.Verdict)
			}
		}
	}
}

func TestUnlikeRuns(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for want, change := range map[string]func(*results.Result){
		"unlike scenarios": func(r *results.Result) { r.Scenario = []byte("duration: 11s") },
		"virtual time":     func(r *results.Result) { r.Summary.Engine = results.VirtualEngine },
		"unlike machines":  func(r *results.Result) { r.Summary.Machine.Cores = 64 },
	} {
		changed := runs(rng, 1, 0.01)
		change(changed[3])
		c, err := Compare(runs(rng, 1, 0.01), changed, Options{})
		if want == "unlike machines" && err == nil {
			if len(c.Warnings) == 0 || !strings.Contains(c.Warnings[0], want) {
				t.Errorf("warnings: %v", c.Warnings)
			}
		} else if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

func TestNamesStayTextInExports(t *testing.T) {
	c := &results.Comparison{
		Scenario: "a|b <img src=x> [x](http://y) @team\n# h",
		Figures:  []results.Figure{{Name: "ack.p50", Unit: "ms", Base: []float64{1}}},
	}
	title, _, _ := strings.Cut(string(markdown.Of(Answer(c))), "\n")
	for _, live := range []string{" <img", " [x]", "a|b", "@team", "http://"} {
		if strings.Contains(title, live) {
			t.Errorf("%q is live in %q", live, title)
		}
	}
	lines := strings.Split(string(benchmarks(c, func(f results.Figure) []float64 { return f.Base })), "\n")
	if len(lines) != 3 || len(strings.Fields(lines[1])) != 4 {
		t.Errorf("benchmark lines: %q", lines)
	}
}
