package check

import (
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
)

func TestAnUnexercisedCheckNeverPasses(t *testing.T) {
	for _, check := range results.CheckNames() {
		if c := Judge(check, results.Measurements{}); c.Verdict != untested {
			t.Errorf("with no evidence, %s gets %s", check, c.Verdict)
		}
		if check != results.ConnectionsStayUp && check != results.ServiceIsTimely { // which connecting alone exercises
			judge(t, check, []story{{string(check), untested, "", func(*history) {}}})
		}
	}
}

func TestLatencyBoundEdges(t *testing.T) {
	const us = time.Microsecond
	for _, c := range []struct {
		calm, burst time.Duration
		samples     int64
		want        results.Verdict
	}{
		{10 * ms, 70 * ms, 100, pass},
		{10 * ms, 70*ms + us, 100, fail},
		{10 * ms, 10 * ms, 99, untested},
		{10 * ms, time.Minute, 99, untested},
		{900 * ms, time.Second - us, 100, pass},
		{900 * ms, time.Second + us, 100, fail},
	} {
		m := results.Measurements{Histograms: map[results.Measure]results.Histogram{
			results.Ack.In(results.Calm):  {{c.calm.Microseconds(), 100}},
			results.Ack.In(results.Burst): {{c.burst.Microseconds(), c.samples}},
		}}
		if got, why := withinBound(m, results.Ack, results.Burst); got != c.want {
			t.Errorf("%+v: got %s: %s", c, got, why)
		}
	}
}

func TestEveryCheckHasOneRule(t *testing.T) {
	var names []results.CheckName
	for _, r := range rules {
		names = append(names, r.name)
	}
	if !slices.Equal(names, results.CheckNames()) {
		t.Errorf("the rules are %v, and the checks %v", names, results.CheckNames())
	}
}

func TestARequirementThatCannotBeExercisedIsRefused(t *testing.T) {
	for override, want := range map[string]string{
		"require=limits-hold":                      "needs a probe-limits event",
		"require=presence-never-starves-envelopes": "needs a beat-burst",
		"relay.presence=off":                       "needs presence on",
		"writers.share=0%":                         "needs writers",
	} {
		err := Requirements(layOut(t, "smoke", override))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: %v", override, err)
		}
	}
}

func TestEveryBuiltInCanExerciseWhatItRequires(t *testing.T) {
	for _, name := range scenarios.Names() {
		err := Requirements(layOut(t, name))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestARunIsHeldToTheChecksOfItsTraffic(t *testing.T) {
	every := []results.CheckName{results.ConnectionsStayUp, results.ServiceIsTimely}
	for override, want := range map[string][]results.CheckName{
		"writers.share=0%":   {results.PresenceIsAuthentic, results.BeatsReachReaders},
		"relay.presence=off": {results.NoSilentLoss, results.UnavailableIsApart},
		"calls.at_once=1":    {results.NoSilentLoss, results.PresenceIsAuthentic, results.BeatsReachReaders, results.MediaStaysInCall},
		"commits.rate=1/s":   {results.NoSilentLoss, results.PresenceIsAuthentic, results.BeatsReachReaders, results.HandshakesInOrder},
	} {
		p := layOut(t, "steady", override, "require=connections-stay-up")
		for _, name := range results.CheckNames() {
			if Required(p, name) != slices.Contains(append(want, every...), name) {
				t.Errorf("with %s, %s is required: %v", override, name, Required(p, name))
			}
		}
	}
}

func layOut(t *testing.T, name string, overrides ...string) *plan.Plan {
	t.Helper()
	s, err := scenarios.Load(name, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	p, err := plan.New(s)
	if err != nil {
		t.Fatal(err)
	}
	return p
}
