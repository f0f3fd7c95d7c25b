package conform

import (
	"strings"
	"testing"

	"wealdsim/results"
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
	main := must(Scenarios(relay, nil)).Main
	main.Events[len(main.Events)-1].Volume = 10 << 20
	engine := &conduct.Virtual{Relay: must(conduct.NewModel("", func(name string) string { return settings[name] }, nil, 0))}
	rec := must(record.Open(must(plan.New(main)), record.Outputs{}))
	return must(rec.Close(Suite{}.Run(t.Context(), rec, engine))).Summary
}

func TestTheCappedRunFitsTheStockCap(t *testing.T) {
	t.Parallel()
	if n := plan.Connections(must(plan.New(must(Scenarios(Relay{Capped: true}, nil)).Main)).Workspaces); n > 240 {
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

func TestTheHistoryRunAsksOnlyForWhatTheWayInAllows(t *testing.T) {
	started, byDatabase := must(Scenarios(Relay{Started: true}, nil)).History, must(Scenarios(Relay{Database: true}, nil)).History
	if len(started.Events) != 1 || len(byDatabase.Events) != 0 || byDatabase.Population.History == 0 {
		t.Errorf("a started relay gets %v, and one with a database %v", started.Events, byDatabase.Events)
	}
	if must(Scenarios(Relay{}, nil)).History != nil {
		t.Error("a relay that is only running cannot be given a history")
	}
}
