package compare

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

// prices are in µs for each unit of a task, and in KiB for memory. They are about those of a real relay.
type prices map[string]float64

var usual = prices{
	"connection": 2800, "subscription": 1800, "recon": 600, "recon_row": 1.2, "beat": 200, "delivery": 16,
	"write": 1300, "commit": 1150, "media_frame": 25, "file": 1500, "file_mib": 750, "open": 40, "closed": 0,
}

// lived is the built-in scenario on the hub, in virtual time. It gives the work of each second.
var lived = sync.OnceValue(func() *results.Result {
	s, err := scenarios.Load("life")
	if err != nil {
		panic(err)
	}
	r, err := sim.Run(context.Background(), s, sim.Options{Virtual: true})
	if err != nil {
		panic(err)
	}
	return r
})

// life invents what that work costs at those prices. A RECON or a SUB is a fifth cheaper as part of something larger, and each second is off by 2%.
func life(rng *rand.Rand, speed float64, at prices) *results.Result {
	r, memory := runs(rng, 1, 0.02)[0], float64(20<<20)
	r.Scenario, r.Series.Step = []byte("costs_by_kind: yes"), 1
	r.Summary.Duration, r.Summary.Relay.IdleRSS = lived().Summary.Duration, int64(memory)
	for _, p := range lived().Series.Points {
		n, cpu := maps.Clone(p.Counts), 0.0
		for _, t := range tasks {
			price := at[t.Unit]
			if (t.Unit == "recon" && n[results.SubscriptionsUnderLoad] > 0) || (t.Unit == "subscription" && n[results.Reconnects] > 0) {
				price *= 0.8
			}
			cpu += t.Done(p) * price / 1e6
		}
		cpu *= speed * math.Exp(0.02*rng.NormFloat64())
		memory += 1024*(at["open"]*float64(n[results.DevicesConnected])+at["closed"]*float64(n[results.Reconnects])) + 1e5*rng.NormFloat64()
		r.Series.Points = append(r.Series.Points, results.Sample{Second: p.Second, Counts: n, Gauges: map[results.Gauge]float64{
			results.RelayCPU: cpu / 3, results.DatabaseCPU: 2 * cpu / 3, results.RelayMemory: memory,
		}})
	}
	return r
}

// secondWith is the first second of a run that counts some of that.
func secondWith(r *results.Result, c results.Counter) results.Sample {
	return r.Series.Points[slices.IndexFunc(r.Series.Points, func(p results.Sample) bool { return p.Counts[c] > 0 })]
}

// lives invents nine pairs on a machine whose speed swings, in which the new build has some other prices.
func lives(rng *rand.Rand, other prices) (base, changed Side) {
	dearer := prices{}
	for name, price := range usual {
		if dearer[name] = price; other[name] > 0 {
			dearer[name] = other[name]
		}
	}
	for i := range 9 {
		speed := math.Exp(0.3 * rng.NormFloat64())
		b, c := life(rng, speed, usual), life(rng, speed, dearer)
		b.Summary.Pair, c.Summary.Pair = fmt.Sprint(i), fmt.Sprint(i)
		base, changed = append(base, b), append(changed, c)
	}
	return base, changed
}

func blamed(t *testing.T, rng *rand.Rand, other prices) (names []string) {
	t.Helper()
	base, changed := lives(rng, other)
	c := compared(t, base, changed, Options{Tolerance: 0.1})
	for _, f := range regressions(c) {
		names = append(names, f.Name)
	}
	if (c.Verdict == results.Fail) != (len(names) > 0) || c.Verdict == results.Inconclusive {
		t.Errorf("%v: %s, with %q worse: %q", other, c.Verdict, names, c.Reasons)
	}
	return names
}

func TestADearerKindOfWorkIsNamedAndNoOther(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 11))
	for _, task := range tasks {
		for _, times := range []float64{0.3, 1, 1.2, 2, 4} {
			var want []string
			if times > 1 {
				want = []string{"cpu_per_" + task.Unit}
			}
			if got := blamed(t, rng, prices{task.Unit: times * usual[task.Unit]}); !slices.Equal(got, want) {
				t.Errorf("with a %s at %v times its price, %q is worse", task.Unit, times, got)
			}
		}
	}
}

func TestALeakIsToldFromLargerConnections(t *testing.T) {
	rng := rand.New(rand.NewPCG(12, 12))
	for want, other := range map[string]prices{"memory_per_closed_connection": {"closed": 64}, "memory_per_connection": {"open": 48}} {
		if got := blamed(t, rng, other); !slices.Equal(got, []string{want}) {
			t.Errorf("with %v, %q is worse", other, got)
		}
	}
}

func TestAFasterBuildIsCalledFaster(t *testing.T) {
	slow, fast := lives(rand.New(rand.NewPCG(13, 13)), prices{"recon": 1200})
	if a := Answer(compared(t, fast, slow, Options{Tolerance: 0.1})); !strings.Contains(a.Headline, "pass; it is faster, by up to 50% (cpu_per_recon)") {
		t.Error(a.Headline)
	}
	all := &results.Comparison{Verdict: results.Pass, Figures: []results.Figure{{Name: "ack.p50", Gates: true, Verdict: results.Better, Change: -0.37}}}
	if got := headline(all); got != "pass; it is faster, by up to 37% (ack.p50); no gated figure is worse" {
		t.Error(got)
	}
}

func TestTheCommentLeadsWithTheLargestRegression(t *testing.T) {
	base, changed := lives(rand.New(rand.NewPCG(13, 13)), prices{"beat": 260, "recon": 1200})
	for _, r := range changed {
		*r.Summary.Latency[results.Ack].P50 *= 3
	}
	a := Answer(compared(t, base, changed, Options{Tolerance: 0.1}))
	if !strings.Contains(a.Headline, "worse: ack.p50 +20") || !strings.Contains(a.Headline, "%; RECON costs twice as much; a beat costs 3") ||
		!strings.HasPrefix(a.Reasons[1], "RECON costs twice as much, ") {
		t.Errorf("%s\n%q", a.Headline, a.Reasons)
	}
	both := Combined{Promises: &Promises{Verdict: results.Pass}, Compared: compared(t, base, changed, Options{Tolerance: 0.1})}
	if headline := both.Answer().Headline; !strings.Contains(headline, "Speed: fail; worse: ack.p50 +20") {
		t.Errorf("with the promises, it leads with %q", headline)
	}
	opts := Options{Tolerance: 0.1, Gates: []string{"cpu_per_recon", "cpu_per_beat"}}
	if opts.SetTolerance("cpu_per_beat=50%") != nil || opts.SetFloor("cpu_per_recon=1ms") != nil || compared(t, base, changed, opts).Verdict != results.Pass {
		t.Error("a tolerance and a floor do not cover them")
	}
}

func TestATailOfALifeCanFailButNeedNotBeDecided(t *testing.T) {
	rng := rand.New(rand.NewPCG(15, 15))
	verdict := func(opts Options, times func(run int) float64) (results.Verdict, bool) {
		base, changed := lives(rng, nil)
		for i, r := range changed {
			*r.Summary.Latency[results.Ack].P99 *= times(i)
		}
		opts.Tolerance = 0.1
		c := compared(t, base, changed, opts)
		if c.Verdict == results.Pass && !strings.HasSuffix(headline(c), "a larger one in some latencies") {
			t.Errorf("the pass does not say what it left open: %s", headline(c))
		}
		return c.Verdict, Answered(c)
	}
	wild := func(run int) float64 { return []float64{0.3, 1, 3}[run%3] }
	if v, over := verdict(Options{}, wild); v != results.Pass || !over {
		t.Errorf("an unsteady p99: %s, and answered is %v", v, over)
	}
	for _, opts := range []Options{{Gates: []string{"ack.p99"}}, {RequireDecision: true}} {
		if v, _ := verdict(opts, wild); v != results.Inconclusive {
			t.Errorf("an unsteady p99 with %+v: %s", opts, v)
		}
	}
	if v, _ := verdict(Options{}, func(int) float64 { return 2 }); v != results.Fail {
		t.Errorf("a doubled p99: %s", v)
	}
}

func TestAFailureWaitsForTheOtherKindsOfWork(t *testing.T) {
	base, changed := lives(rand.New(rand.NewPCG(15, 15)), prices{"recon": 1200})
	for i, r := range changed {
		secondWith(r, results.FilesShared).Gauges[results.DatabaseCPU] *= 1 + 0.3*float64(i%2)
	}
	if c := compared(t, base, changed, Options{Tolerance: 0.1}); c.Verdict != results.Fail || Answered(c) {
		t.Errorf("%s, and files are %s", c.Verdict, figureOf(c, "cpu_per_file").Verdict)
	}
}

func TestALifeThatIsTooShortToTellTheKindsApartDoesNotPass(t *testing.T) {
	base, changed := lives(rand.New(rand.NewPCG(16, 16)), prices{"recon": 1200})
	for _, r := range slices.Concat(base, changed) {
		r.Summary.Duration = 3
	}
	if c := compared(t, base, changed, Options{Tolerance: 0.1}); c.Verdict != results.Inconclusive {
		t.Errorf("%s: %q", c.Verdict, c.Reasons)
	}
}

func TestWorkThatOnlyTheNewBuildDoesIsNotGated(t *testing.T) {
	base, changed := lives(rand.New(rand.NewPCG(17, 17)), nil)
	for _, r := range base {
		calls := secondWith(r, results.MediaDelivered)
		calls.Counts[results.MediaDelivered], calls.Counts[results.ReconRounds] = 0, 0
	}
	if c := compared(t, base, changed, Options{Tolerance: 0.1}); c.Verdict != results.Pass || figureOf(c, "cpu_per_media_frame").Gates {
		t.Errorf("%s: %q", c.Verdict, c.Reasons)
	}
}

func TestOneWildPairHidesNoRegressionAndMakesNone(t *testing.T) {
	rng := rand.New(rand.NewPCG(18, 18))
	for price, want := range map[float64]results.Change{1: results.Undecided, 1.2: results.Worse} {
		for _, wild := range []float64{0.3, 3} {
			base, changed := lives(rng, prices{"commit": price * usual["commit"]})
			secondWith(changed[4], results.CommitsStored).Gauges[results.DatabaseCPU] *= wild
			if f := figureOf(compared(t, base, changed, Options{Tolerance: 0.1}), "cpu_per_commit"); f.Verdict != want {
				t.Errorf("at %v times the price, with one pair at %v times: %+v", price, wild, f)
			}
		}
	}
}
