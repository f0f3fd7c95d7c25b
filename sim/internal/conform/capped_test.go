package conform

import (
	"slices"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/conduct"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/record"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// verdicts conforms a hub with that profile in virtual time. A suite that is capped meets a hub with the stock cap.
func verdicts(t *testing.T, profile string, capped bool) (all []string) {
	main, _, err := Scenarios(nil)
	settings, suite := must(map[string]string{}, err), Suite{}
	engine := func() conduct.Runner {
		return &conduct.Virtual{Relay: must(conduct.NewModel(profile, func(name string) string { return settings[name] }, nil, 0))}
	}
	if capped {
		var stalls scenarios.Scenario
		settings["WEALD_RELAY_MAX_CONNECTIONS"] = "256"
		main, stalls = UnderStockCap(main)
		suite.Stalls = &Side{must(plan.New(stalls)), engine()}
	}
	rec := must(record.Open(must(plan.New(main)), record.Outputs{}))
	r := must(rec.Close(suite.Run(t.Context(), rec, engine())))
	for _, c := range r.Summary.Checks {
		all = append(all, string(c.Name)+": "+string(c.Verdict))
	}
	if (r.Summary.Verdict == results.Pass) != (profile == "reference") {
		t.Errorf("the %s profile ends as %s: %v", profile, r.Summary.Verdict, r.Summary.Reasons)
	}
	return all
}

func TestUnderTheStockCapEveryCheckHasTheSameVerdict(t *testing.T) {
	for _, profile := range []string{"reference", "wealdrelay"} {
		if capped, whole := verdicts(t, profile, true), verdicts(t, profile, false); !slices.Equal(capped, whole) {
			t.Errorf("the %s profile gives\n%v\nunder the cap, and otherwise\n%v", profile, capped, whole)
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
