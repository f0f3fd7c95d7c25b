package live

import (
	"testing"

	"wealdsim/results"
)

func TestPartsSideBySideKeepTheirOwnFailures(t *testing.T) {
	var b Board
	b.Part("base")
	b.Part("later")
	parts, runs := b.Part("base").Split([]string{"main", "side"}), [2]*Run{}
	var told []Health
	stage := func() {
		for _, p := range parts {
			p.Stage("draining", func(h Health) { told = append(told, h) })
		}
	}
	for i, p := range parts {
		runs[i] = NewRun(results.Summary{Duration: 5, Checks: []results.Check{{Name: results.ServiceIsTimely}, {Name: results.NoSilentLoss}}})
		p.Follow(runs[i])
	}
	stage()
	breaks := func(run int, name results.CheckName, at float64, want results.Failure) {
		t.Helper()
		runs[run].Add(results.Sample{Broken: map[results.CheckName]results.Witness{name: {At: at}}})
		if got := b.Parts(); got[run].Failure != want {
			t.Errorf("after %s, want %s: %+v", name, want, got)
		}
	}
	breaks(1, results.ServiceIsTimely, 1, results.TooSlow)
	breaks(1, results.NoSilentLoss, 2, results.BrokeARule)
	stage()
	if len(told) != 2 || told[1].Part != "part 1 of 3 (base: main), beside 1 more" || told[1].Failed != "service-is-timely (base: side), no-silent-loss (base: side)" {
		t.Errorf("only the first part reports, and for all: %+v", told)
	}

	// The main run's result has the other part's witnesses, which have crowded out its own.
	breaks(0, results.NoSilentLoss, 4, results.BrokeARule)
	whole := results.Summary{Verdict: results.Fail, Failure: results.BrokeARule}
	for _, name := range []results.CheckName{results.ServiceIsTimely, results.NoSilentLoss} {
		whole.Checks = append(whole.Checks, results.Check{Name: name, Verdict: results.Fail, Witnesses: []results.Witness{{At: 1, Part: "side"}}})
		whole.Why = append(whole.Why, results.Reason{Kind: results.CheckFailed, Check: name})
	}
	parts[0].End(whole)
	if main := b.Parts()[0]; main.Verdict != results.Fail || len(main.Failed) != 1 || main.Failed[0].Witnesses[0].At != 4 {
		t.Errorf("%+v", main)
	}
	overloaded := []results.Check{{Name: results.BeatsReachReaders, Witnesses: []results.Witness{{Busy: true}}}, {Name: results.ServiceIsTimely}}
	if results.FailureOf(overloaded) != results.TooSlow || results.FailureOf(overloaded[:1]) != results.BrokeARule {
		t.Error("a busy relay's refusal is slowness only beside a missed service level")
	}
	if s := b.state(2); s.Shown != 1 {
		t.Errorf("a part that has not begun has no charts, so the page follows the one that is on, not %d", s.Shown)
	}
}
