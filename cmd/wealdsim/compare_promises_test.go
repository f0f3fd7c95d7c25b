package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wealdsim/internal/compare"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

func TestTheWorseOfPromisesAndSpeedIsTheExitCode(t *testing.T) {
	speeds := []*results.Comparison{{Verdict: results.Pass}, {Verdict: results.Fail}, nil, nil}
	failures := []error{nil, nil, sim.ErrUsage, errors.New("interrupted")}
	for verdict, codes := range map[results.Verdict][]int{
		results.Pass: {0, 1, 2, 3}, results.Fail: {1, 1, 1, 1}, results.Inconclusive: {3, 1, 2, 3},
	} {
		for i, want := range codes {
			g := promiseFlags{promises: &compare.Promises{Verdict: verdict}}
			if got, _ := errors.AsType[exit](g.report(speeds[i], [2]compare.Side{}, t.TempDir(), failures[i])); got.code != want {
				t.Errorf("promises %s and speed %#v: exit %d, want %d", verdict, speeds[i], got.code, want)
			}
		}
	}
}

func TestPromisesBetweenTwoHubsInVirtualTime(t *testing.T) {
	t.Parallel()
	s, err := scenarios.Load("smoke", "population.devices=2", "events=[{at: 0s, for: 6s, do: stall-probe, meanwhile: send-oversize-beat}]")
	if err != nil {
		t.Fatal(err)
	}
	probe := func(profile string) compare.Conformance {
		r, err := sim.Run(t.Context(), s, sim.Options{Virtual: true, Target: sim.Target{HubProfile: profile}})
		if err != nil {
			t.Fatal(err)
		}
		return compare.Conformance{Result: r}
	}
	sound, faulty := probe("reference"), probe("wealdrelay")
	for name, c := range map[string]struct {
		base, changed compare.Conformance
		want          results.Verdict
	}{"shared": {faulty, faulty, results.Pass}, "mended": {faulty, sound, results.Pass}, "broken": {sound, faulty, results.Fail}} {
		if p := compare.ComparePromises(c.base, c.changed); p.Verdict != c.want {
			t.Errorf("%s: %+v", name, p)
		}
	}
	provoked := func(c results.Check) bool { return c.Provoked }
	if f, s := faulty.Result.Summary.Checks, sound.Result.Summary.Checks; !slices.ContainsFunc(f, provoked) || slices.ContainsFunc(s, provoked) {
		t.Errorf("only the first should have a provoked failure: %v and %v", f, s)
	}
}

func TestBuildsThatCannotRunStillLeaveAComment(t *testing.T) {
	t.Parallel()
	broken, err := exec.LookPath("false")
	if err != nil {
		t.Skip(err)
	}
	p := wealdsim(t, with("compare-relays", broken, broken, "--conform", "--out", "out")).exits(3, "INCONCLUSIVE", "The promises were not run to their end")
	comment, err := os.ReadFile(filepath.Join(p.cmd.Dir, "out", "comparison.md"))
	if err != nil || !strings.Contains(string(comment), "could not be run to their end on the new build") {
		t.Errorf("%v: %s", err, comment)
	}
}
