package compare

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wealdsim/internal/display"
	"wealdsim/internal/markdown"
	"wealdsim/internal/terminal"
	"wealdsim/results"
)

type alteration func(*results.Result)

func altered(runs Side, all ...alteration) {
	for _, r := range runs {
		for _, alter := range all {
			alter(r)
		}
	}
}

func inconclusive(kind results.ReasonKind, text string) alteration {
	return func(r *results.Result) {
		r.Summary.Verdict = results.Inconclusive
		r.Summary.SetReasons(append(r.Summary.Why, results.Reason{Kind: kind, Text: text})...)
	}
}

func frozen(r *results.Result) {
	inconclusive(results.Unserved, "Envelopes that the relay never acknowledged: 9.")(r)
	r.Summary.Counters[results.EnvelopesUnacked] = 9
}

func neverStarted(r *results.Result) {
	r.Summary = results.Summary{Engine: results.SocketEngine, Verdict: results.Inconclusive, Partial: true, NotMade: true}
}

func slowTail(r *results.Result) { *r.Summary.Latency[results.Ack].P99 *= 100 }

func cutShort(r *results.Result) { r.Summary.Partial = true }

func losing(r *results.Result) {
	r.Summary.Verdict, r.Summary.Checks = results.Fail, []results.Check{{Name: results.NoSilentLoss, Verdict: results.Fail}}
}

func TestNoRunIsLeftOut(t *testing.T) {
	crowded, behind := inconclusive(results.BusyHost, "Slow."), inconclusive(results.GeneratorBehind, "Late.")
	for name, c := range map[string]struct {
		base, changed int // how many of nine runs are altered
		how           []alteration
		want          results.Verdict
		says          string
	}{
		"one start in three freezes":        {0, 3, []alteration{frozen}, results.Fail, "in 3 of 9 new runs and in 0 of 9 base runs"},
		"it freezes on a crowded host":      {0, 3, []alteration{frozen, crowded}, results.Fail, "hung"},
		"one start crashes":                 {0, 1, []alteration{neverStarted}, results.Fail, "crashed"},
		"every start crashes":               {0, 9, []alteration{neverStarted}, results.Fail, "9 of 9"},
		"inconclusive for no cause of ours": {0, 2, []alteration{inconclusive(results.UnreadableFrame, "A frame could not be read.")}, results.Fail, "could not be read"},
		"only the base freezes":             {3, 0, []alteration{frozen}, results.Pass, "3 of 9 base runs"},
		"both freeze, and the new more":     {1, 2, []alteration{frozen}, results.Inconclusive, "whether that is chance"},
		"a check fails far more often":      {1, 9, []alteration{losing}, results.Fail, string(results.NoSilentLoss) + " fails in 9 of 9"},
		"a check fails rather more often":   {1, 4, []alteration{losing}, results.Inconclusive, "4 of 9"},
		"a check fails as often":            {4, 4, []alteration{losing}, results.Pass, "4 of 9"},
		"words excuse nothing":              {0, 2, []alteration{inconclusive(results.UnreadableFrame, "The run was interrupted.")}, results.Fail, "2 of 9"},
		"a worker is lost":                  {0, 1, []alteration{inconclusive(results.WorkerLost, "Gone."), cutShort}, results.Inconclusive, "load unserved"},
		"crowded, and still as fast":        {0, 2, []alteration{crowded}, results.Pass, "not held against the relay"},
		"crowded, and odd besides":          {0, 1, []alteration{crowded, inconclusive(results.UnreadableFrame, "A frame could not be read.")}, results.Inconclusive, "undecided"},
		"crowded, and slow":                 {0, 2, []alteration{crowded, slowTail}, results.Inconclusive, "once the spoiled runs are counted"},
		"crowded throughout":                {0, 9, []alteration{crowded, slowTail}, results.Inconclusive, "any size"},
		"behind, with load unserved":        {0, 1, []alteration{behind, frozen}, results.Inconclusive, "so may a relay that hung"},
		"our own database did not start":    {0, 1, []alteration{neverStarted, inconclusive(results.OwnFailure, "The run could not be made: initdb ended.")}, results.Inconclusive, "initdb"},
		"interrupted":                       {0, 1, []alteration{inconclusive(results.Interrupted, "The run was interrupted."), cutShort}, results.Inconclusive, "load unserved"},
	} {
		for _, paired := range []bool{true, false} {
			rng := rand.New(rand.NewPCG(11, 11))
			base, changed := slices.Concat(runs(rng, 1, 0.01), runs(rng, 1, 0.01))[:9], slices.Concat(runs(rng, 1, 0.01), runs(rng, 1, 0.01))[:9]
			if paired {
				altered(slices.Concat(base, changed), func(r *results.Result) { r.Summary.Pair = "a pair" })
			}
			altered(base[:c.base], c.how...)
			altered(changed[9-c.changed:], c.how...)
			got := judge(t, base, changed)
			var text bytes.Buffer
			terminal.Answer(&text, Answer(got))
			if got.Verdict != c.want || got.Paired != paired || !strings.Contains(text.String(), c.says) || Answered(got) == (c.want == results.Inconclusive) {
				t.Errorf("%s, paired %v: want %s and %q:\n%s", name, paired, c.want, c.says, &text)
			}
		}
	}
}

func TestACrowdedHostExcusesAStarvedRelayAndNotAnIdleOne(t *testing.T) {
	for cores, want := range map[float64]standing{0.2: disturbed, 0: broken} {
		r := runs(rand.New(rand.NewPCG(15, 15)), 1, 0)[0]
		frozen(r)
		r.Measurements.BusyHost = map[int]float64{0: 2}
		r.Series.Points = slices.Repeat([]results.Sample{{Gauges: map[results.Gauge]float64{results.RelayCPU: cores}}}, 9)
		if got := standingOf(r); got != want {
			t.Errorf("with %g cores in use: %d, want %d", cores, got, want)
		}
	}
}

func TestSixFailuresInSixAgainstOneInSevenFailAndAreNamed(t *testing.T) {
	rng := rand.New(rand.NewPCG(12, 12))
	base, changed := append(runs(rng, 1, 0.01), runs(rng, 1, 0.01)[0]), runs(rng, 1, 0.01)
	altered(slices.Concat(base[:1], changed), losing)
	c := judge(t, base, changed)
	if headline(c) != "fail; worse: "+string(results.NoSilentLoss) || !slices.ContainsFunc(Answer(c).Cases, func(one display.Case) bool {
		return one.Name == string(results.NoSilentLoss) && one.Verdict == results.Fail
	}) {
		t.Errorf("%s\n%v", headline(c), Answer(c).Cases)
	}
}

func TestOnlyTheBuildMayDiffer(t *testing.T) {
	set := func(key, value string) alteration { return func(r *results.Result) { r.Summary.Setup[key] = value } }
	for refusal, alter := range map[string]func(base, changed Side){
		"":                        func(_, c Side) { altered(c, set("relay_sha256", "b"), set("wealdsim_revision", "b")) },
		"relay_cores: 2":          func(_, c Side) { altered(c, set("relay_cores", "2")) },
		"MAX_CONNECTIONS: 256":    func(b, _ Side) { altered(b[4:], set("WEALD_RELAY_MAX_CONNECTIONS", "256")) },
		"of different relays":     func(_, c Side) { altered(c[2:], set("relay_sha256", "b")) },
		"merge the shards":        func(_, c Side) { c[0].Summary.Shard = &results.Shard{Part: 1, Of: 2} },
		"is a copy of new run 1":  func(_, c Side) { altered(c[1:], func(r *results.Result) { *r = *c[0] }) },
		"is a copy of base run 1": func(b, c Side) { copy(c, b) },
	} {
		rng := rand.New(rand.NewPCG(13, 13))
		base, changed := runs(rng, 1, 0.01), runs(rng, 1, 0.01)
		altered(slices.Concat(base, changed), func(r *results.Result) { r.Summary.Setup = map[string]string{"relay_sha256": "a"} })
		alter(base, changed)
		if _, err := Compare(base, changed, Options{}); (err == nil) != (refusal == "") || (err != nil && !strings.Contains(err.Error(), refusal)) {
			t.Errorf("want %q: %v", refusal, err)
		}
	}
}

func TestARelayThatGotANewPortEachTimeIsCompared(t *testing.T) {
	for slower, want := range map[float64]results.Verdict{1: results.Pass, 2: results.Fail} {
		rng := rand.New(rand.NewPCG(16, 16))
		base, changed := runs(rng, 1, 0.01), runs(rng, slower, 0.01)
		for i, r := range slices.Concat(base, changed) {
			address := fmt.Sprintf("ws://127.0.0.1:%d/relay", 32768+i)
			r.Summary.Target, r.Summary.Setup = "the relay at "+address, map[string]string{"addresses": address}
		}
		if c := judge(t, base, changed); c.Verdict != want || !strings.Contains(strings.Join(c.Warnings, " "), "different addresses") {
			t.Errorf("%g times as slow: %s, with the warnings %q", slower, c.Verdict, c.Warnings)
		}
	}
}

func TestTheFirstLineSaysWhatCouldHideAndADoublingDoesNotPass(t *testing.T) {
	for noise, want := range map[float64]results.Verdict{0.01: results.Pass, 0.07: results.Pass, 0.6: results.Inconclusive} {
		rng := rand.New(rand.NewPCG(14, 14))
		c := judge(t, runs(rng, 1, noise), runs(rng, 1, noise))
		var printed bytes.Buffer
		terminal.Answer(&printed, Answer(c))
		for _, text := range []string{printed.String(), string(markdown.Of(Answer(c)))} {
			if first, _, _ := strings.Cut(text, "\n"); c.Verdict != want || !strings.Contains(first, "% could hide in") {
				t.Errorf("noise %g: want %s: %s", noise, want, first)
			}
		}
	}
}

func TestARepeatThatNeverBeganIsOpened(t *testing.T) {
	dir := t.TempDir()
	run := filepath.Join(dir, "repeat-01")
	if err := os.Mkdir(run, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"summary.json": `{"format":1,"not_made":true,"partial":true}`, "histograms.json": "{}", "scenario.yaml": "", "series.jsonl": "",
	} {
		if err := os.WriteFile(filepath.Join(run, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if side, err := Open(dir); err != nil || len(side) != 1 {
		t.Errorf("%d runs: %v", len(side), err)
	}
}
