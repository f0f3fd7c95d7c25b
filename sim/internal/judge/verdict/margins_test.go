package verdict

import (
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
)

func TestMarginsRankLevelsAndThresholdsByTheShareThatWasUsed(t *testing.T) {
	s, err := scenarios.Load("steady")
	if err != nil {
		t.Fatal(err)
	}
	s.Thresholds = []scenarios.Threshold{
		{Figure: scenarios.Figure{Measure: results.Ack, Percentile: 99}, Max: &scenarios.Limit{Value: 250e6, IsTime: true}},
		{Figure: scenarios.Figure{Counter: results.Reconnects}, Max: &scenarios.Limit{Value: 10}},
		{Figure: scenarios.Figure{Counter: results.ConnectsRefused}, Max: &scenarios.Limit{}},
	}
	r := &results.Result{Measurements: results.Measurements{
		Counters: map[results.Counter]int64{results.Reconnects: 7},
		Histograms: map[results.Measure]results.Histogram{
			results.Ack: {{200e3, 100}}, results.Delivery: {{985e3, 99}, {2e6, 1}}, results.Commit: {{1e3, 5}},
			results.Delivery.In(results.Impaired): {{30e6, 100}},
		},
	}}
	if got := Margins(r, s).Ranked(); len(got) != 2 {
		t.Errorf("a run that was held to no service level has margins for %v", got)
	}
	r.Summary.Checks = []results.Check{{Name: results.ServiceIsTimely}}
	all := Margins(r, s)
	want := []struct {
		name            string
		measured, limit float64
	}{{"delivery", 985, 1000}, {"ack.p99", 200, 250}, {"reconnects", 7, 10}, {"worst", 2000, 5000}, {"ack", 200, 1000}}
	ranked := all.Ranked()
	if len(ranked) != len(want) || all["sound"].Limit != 400 || all.InForce(results.Ack) != 250 {
		t.Fatalf("%v of %+v", ranked, all)
	}
	for i, w := range want {
		if m := all[ranked[i]]; ranked[i] != w.name || *m.Measured != w.measured || m.Limit != w.limit {
			t.Errorf("%s is %g of %g, want %+v", ranked[i], *m.Measured, m.Limit, w)
		}
	}
}

func TestOnlyAViolationMakesASlowRelayOneThatBrokeARule(t *testing.T) {
	slow := results.Check{Name: results.ServiceIsTimely, Verdict: results.Fail, Violations: 9}
	bound := results.Check{Name: results.SlowIsIsolated, Verdict: results.Fail}
	lost := results.Check{Name: results.NoSilentLoss, Verdict: results.Fail, Violations: 1}
	refused := results.Check{Name: results.BeatsReachReaders, Verdict: results.Fail, Violations: 2}
	m := results.Measurements{Evidence: map[results.CheckName]results.Evidence{refused.Name: {Seen: map[string]int64{"busy": 2}}}}
	allowed := lost
	allowed.Allowed = true
	for _, c := range []struct {
		checks []results.Check
		want   results.Failure
	}{
		{[]results.Check{bound, slow}, results.TooSlow}, {[]results.Check{slow, bound, allowed}, results.TooSlow},
		{[]results.Check{refused, slow}, results.TooSlow}, {[]results.Check{refused}, results.BrokeARule},
		{[]results.Check{bound}, results.BrokeARule}, {[]results.Check{lost, slow}, results.BrokeARule}, {[]results.Check{allowed}, ""},
	} {
		if got := failureOf(c.checks, m); got != c.want {
			t.Errorf("%+v is %q, want %q", c.checks, got, c.want)
		}
	}
}
