package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"wealdsim/internal/markdown"
	"wealdsim/results"
)

// pairs invents n pairs of runs on a machine whose speed swings by a third. Within a pair, figures differ by 2% and p99s by 6%.
func pairs(rng *rand.Rand, n int, moreCPU float64) (base, changed Side) {
	for i := range n {
		speed := math.Exp(0.3 * rng.NormFloat64())
		b, c := runs(rng, speed, 0.02)[0], runs(rng, speed, 0.02)[0]
		c.Summary.Relay.CPUSeconds *= moreCPU
		b.Summary.Pair, c.Summary.Pair = fmt.Sprint(i), fmt.Sprint(i)
		base, changed = append(base, b), append(changed, c)
	}
	return base, changed
}

func compared(t *testing.T, base, changed Side, opts Options) *results.Comparison {
	t.Helper()
	c, err := Compare(base, changed, opts)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func figureOf(c *results.Comparison, name string) results.Figure {
	return c.Figures[slices.IndexFunc(c.Figures, func(f results.Figure) bool { return f.Name == name })]
}

func TestLookingAgainAndAgainKeepsFalseAlarmsRareAndCatchesATenth(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	fails := func(moreCPU, tolerance float64) (n int) {
		for range 200 {
			base, changed := pairs(rng, 16, moreCPU)
			for made := minRuns; made <= 16; made++ {
				risk, due := Look(made)
				if made == 16 {
					risk = 0
				} else if !due {
					continue
				}
				if c := compared(t, base[:made], changed[:made], Options{Tolerance: tolerance, Risk: risk}); Answered(c) {
					if c.Verdict == results.Fail {
						n++
					}
					break
				}
			}
		}
		return n
	}
	// With no tolerance, only the statistics stand between noise and an alarm.
	if alarms, caught := fails(1, 0), fails(1.1, 0.05); alarms > 8 || caught < 190 {
		t.Errorf("of 200, %d false alarms and %d regressions caught", alarms, caught)
	}
}

func TestTheRisksOfAllLooksAddUpToWhatIsPromised(t *testing.T) {
	total := pairedRisk / 2 // the last look's
	for made := 1; made <= 1000; made++ {
		if risk, due := Look(made); due {
			total += risk
		}
	}
	if total > 0.02 || total < 0.019 {
		t.Errorf("they add up to %v", total)
	}
}

func TestOnlyWholePairsCanMakeAFigureWorse(t *testing.T) {
	base, changed := pairs(rand.New(rand.NewPCG(7, 7)), 10, 1.2)
	base[0].Summary.Partial, changed[4].Summary.Relay = true, nil
	c := compared(t, base, changed, Options{Tolerance: 0.05})
	if f := figureOf(c, "relay_cpu_per_delivery"); !c.Paired || len(f.Base) != 8 || len(f.New) != 8 || f.Verdict != results.Worse {
		t.Errorf("%+v", f)
	}
}

func TestAFigureThatCouldHideALargeWorseningIsUndecided(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	base, changed := runs(rng, 1, 0.08), runs(rng, 1, 0.08)
	for required, want := range map[bool]results.Verdict{false: results.Pass, true: results.Inconclusive} {
		c := compared(t, base, changed, Options{Gates: []string{"ack.p99"}, Tolerance: 0.1, RequireDecision: required})
		f := figureOf(c, "ack.p99")
		if c.Verdict != want || f.Verdict != results.Undecided || f.RunsNeeded < 10 || !strings.Contains(string(markdown.Of(Answer(c))), "runs a side would tell") {
			t.Errorf("%s, with %+v", c.Verdict, f)
		}
	}
}

func TestEachFigureHasItsOwnToleranceAndFloor(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 9))
	base, changed := runs(rng, 1, 0), runs(rng, 1.3, 0)
	for i := range base {
		base[i].Summary.Relay.PeakRSS, changed[i].Summary.Relay.PeakRSS = 203<<20/10, 232<<20/10
	}
	for _, c := range []struct {
		gate, tolerance, floor string
		want                   results.Change
	}{
		{"relay_peak_memory", "10%", "ack.p50=1ms", results.Same},
		{"relay_peak_memory", "10%", "relay_peak_memory=0", results.Worse},
		{"ack.p50", "ack.p50=50%", "ack.p99=1ms", results.Same},
		{"ack.p50", "ack.p99=50%", "ack.p99=1ms", results.Worse},
		{"ack.p50", "10%", " ACK.p50 = 1 ms", results.Same},
	} {
		opts := Options{Gates: []string{c.gate}, Tolerance: 0.1}
		if opts.SetTolerance(c.tolerance) != nil || opts.SetFloor(c.floor) != nil {
			t.Fatalf("%+v is refused", c)
		}
		if got := figureOf(compared(t, base, changed, opts), c.gate).Verdict; got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
	var opts Options
	if opts.SetTolerance("ack.p98=5%") == nil || opts.SetFloor("ack.p50=3") == nil {
		t.Error("an unknown figure, or a time with no unit, is taken")
	}
}

func TestBothBuildsAreNamed(t *testing.T) {
	rng := rand.New(rand.NewPCG(10, 10))
	base, changed := runs(rng, 1, 0.01), runs(rng, 1, 0.01)
	for _, r := range changed {
		r.Summary.Target, r.Summary.Setup = "new one", map[string]string{"relay_sha256": "abc"}
	}
	if text := string(markdown.Of(Answer(compared(t, base, changed, Options{})))); !strings.Contains(text, "new is new one (sha256 abc)") {
		t.Error(text)
	}
}
