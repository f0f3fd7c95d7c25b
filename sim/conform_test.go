package sim

import (
	"context"
	"testing"

	"wealdsim/plots"
	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
)

func TestInterruptingConformUnprovesNoViolation(t *testing.T) {
	for name, c := range map[string]struct {
		loses bool
		// stopIn names the part that is interrupted: once it has seen the loss if that is the history, and otherwise before it connects.
		stopIn string
		want   results.Verdict
	}{
		"in the part that loses history": {true, "conform-history", results.Fail},
		"as the main part begins":        {true, "conform", results.Fail},
		"with nothing lost":              {false, "conform", results.Inconclusive},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			out := t.TempDir()
			r, _ := Conform(ctx, Options{Virtual: true, Out: out, tamper: func(cfg *virtual.Config) {
				part, emit := cfg.Plan.Scenario.Name, cfg.Emit
				if part == "conform-history" && c.loses {
					damages(deleted, 1, 600)(cfg)
				}
				cfg.Emit = func(s results.Sample) {
					if emit(s); part == c.stopIn && (len(s.Broken) > 0 || part == "conform") {
						interrupt()
					}
				}
			}})
			stored := must(results.Open(out))
			s := stored.Summary
			if s.Verdict != c.want || !s.Partial || !s.HasReason(results.Interrupted) {
				t.Fatalf("%s, partial %v: %+v", s.Verdict, s.Partial, s.Why)
			}
			if !c.loses {
				return
			}
			lost := checkNamed(stored, results.HistoryIsKept)
			if r == nil || s.NotMade || lost.Verdict != results.Fail || len(lost.Witnesses) == 0 || len(s.Promises) == 0 {
				t.Errorf("not made %v, with %d promises: %+v", s.NotMade, len(s.Promises), lost)
			}
			if err := plots.Report(out, stored); err != nil {
				t.Error(err)
			}
		})
	}
}
