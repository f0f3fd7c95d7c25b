package record

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/load/plan"
)

func must[T interface {
	*Record | *plan.Plan | *results.Result | scenarios.Scenario
}](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestLatenciesWaitOnDiskUntilTheRunEnds(t *testing.T) {
	out := t.TempDir()
	rec := must(Open(must(plan.New(must(scenarios.Load("smoke")))), Outputs{Folder: out}))
	rec.Begin(0)
	rec.Emit(results.Sample{Latency: map[results.Measure]results.Histogram{results.Ack: {{1000, 3}}}})
	rec.Save(results.Measurements{}, nil)
	if held := rec.result.Series.Points[0].Latency; held != nil {
		t.Errorf("%v is held in memory", held)
	}
	if n := must(rec.Close(nil)).Series.Points[0].Latency[results.Ack].Count(); n != 3 {
		t.Errorf("the result has %d of the 3 samples", n)
	}
	if _, err := os.Stat(filepath.Join(out, "series.csv")); err != nil {
		t.Error(err)
	}
}

func TestARunWhoseLoadNeverBeganFailsOnlyOnAProvenViolation(t *testing.T) {
	seen := []results.Witness{{What: "it was lost"}}
	for name, c := range map[string]struct {
		found results.Evidence
		why   error
		want  results.ReasonKind
	}{
		"a violation":     {results.Evidence{Violations: 1, Witnesses: seen}, errors.New("no way in"), results.CheckFailed},
		"mere slowness":   {results.Evidence{Violations: 1, Slow: 1, Witnesses: seen}, errors.New("no way in"), results.NotMade},
		"a limit of ours": {results.Evidence{}, cause.OwnLimit, results.OwnFailure},
		"a worker's limit": {
			results.Evidence{}, cause.Pack(cause.Mark(results.TooFewDescriptors, cause.OwnLimit)).Unpack(cause.History{}), results.TooFewDescriptors,
		},
	} {
		rec := must(Open(must(plan.New(must(scenarios.Load("smoke")))), Outputs{}))
		rec.GiveUp(0, results.Measurements{Evidence: map[results.CheckName]results.Evidence{results.HistoryIsKept: c.found}})
		r, _ := rec.Close(c.why)
		if s, failed := rec.Summary(), c.want == results.CheckFailed; s.Why[0].Kind != c.want || (r != nil) != failed || (s.Verdict == results.Fail) != failed {
			t.Errorf("%s: %s: %+v", name, s.Verdict, s.Why)
		}
	}
}
