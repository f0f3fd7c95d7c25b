package conform

import (
	"slices"
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/run/conduct"
	"wealdsim/sim/internal/run/record"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// conforms makes the main run for that relay, on a reference hub with those settings.
func conforms(t *testing.T, relay Relay, settings map[string]string) results.Summary {
	suite := must(New(relay, nil))
	main := suite.Main
	main.Events[slices.IndexFunc(main.Events, func(e scenarios.Event) bool { return e.Do == scenarios.ProbeQueue })].Volume = 10 << 20
	suite.Parts = nil
	engine := &conduct.Virtual{Relay: must(conduct.NewModel("", func(name string) string { return settings[name] }, nil, 0))}
	rec := must(record.Open(must(plan.New(main)), record.Outputs{}))
	return must(rec.Close(suite.Run(t.Context(), rec, engine))).Summary
}

func TestTheCappedRunFitsTheStockCap(t *testing.T) {
	t.Parallel()
	if n := plan.Connections(must(plan.New(must(New(Relay{Capped: true}, nil)).Main)).Workspaces); n > 240 {
		t.Errorf("%d connections leave no room for those that are being renewed", n)
	}
	if s := conforms(t, Relay{Capped: true}, map[string]string{"WEALD_RELAY_MAX_CONNECTIONS": "256"}); s.Verdict != results.Pass {
		t.Errorf("%s: %v", s.Verdict, s.Reasons)
	}
}

func TestCallsMayBeOffOnlyIfTheUserSaysSo(t *testing.T) {
	t.Parallel()
	for declared, want := range map[bool]results.Verdict{true: results.Pass, false: results.Inconclusive} {
		s := conforms(t, Relay{Capped: true, CallsOff: declared}, map[string]string{"WEALD_RELAY_CALLS": "off"})
		if s.Verdict != want || (!declared && !strings.Contains(strings.Join(s.Reasons, ""), "WEALD_RELAY_CALLS=off")) {
			t.Errorf("declared %v: %s: %v", declared, s.Verdict, s.Reasons)
		}
	}
}

func TestWhatTheKeyCannotReachIsListedAsNotExercised(t *testing.T) {
	table := withOutOfReach([]results.Promise{
		{Check: results.BeatsLeaveNoTrace}, {Check: results.LimitsHold}, {Check: results.RefusalKeepsOpen},
	})
	if len(table) != 5 || table[1].Verdict != results.NotExercised || table[4].Verdict != results.NotExercised {
		t.Errorf("%+v", table)
	}
}

func TestTheHistoryPartAsksOnlyForWhatTheWayInAllows(t *testing.T) {
	history := func(r Relay) *scenarios.Scenario {
		for _, p := range must(New(r, nil)).Parts {
			if p.Scenario.Name == "conform-history" {
				return &p.Scenario
			}
		}
		return nil
	}
	restarts := func(e scenarios.Event) bool { return e.Do.Restarts() }
	started, byDatabase := history(Relay{Started: true}), history(Relay{Database: true})
	if !slices.ContainsFunc(started.Events, restarts) || slices.ContainsFunc(byDatabase.Events, restarts) || byDatabase.Population.History == 0 {
		t.Errorf("a started relay gets %v, and one with a database %v", started.Events, byDatabase.Events)
	}
	if history(Relay{}) != nil {
		t.Error("a relay that is only running cannot be given a history")
	}
}

func TestEveryCheckIsRequiredOfARelayThatWeStart(t *testing.T) {
	suite := must(New(Relay{Started: true}, nil))
	for _, name := range results.CheckNames() {
		if !suite.Main.Requires(name) && !slices.ContainsFunc(suite.Parts, func(p *Part) bool { return p.Scenario.Requires(name) }) {
			t.Errorf("no run requires %s", name)
		}
	}
}

func TestAPartsFailedShareIsNotDilutedByTheMainRun(t *testing.T) {
	part := &Part{title: "With a history"}
	e := part.evidence(results.Check{Name: results.ServiceIsTimely, Verdict: results.Fail, Detail: "the p99 is 9 s"}, results.Evidence{})
	if e.Violations != 1 || e.Witnesses[0].What != "with a history, the p99 is 9 s" {
		t.Errorf("%+v", e)
	}
}
