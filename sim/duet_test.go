package sim

import (
	"testing"

	"wealdsim/results"
)

func TestADuetsRunsArePairedAndOneGoesOnIfTheOtherCannot(t *testing.T) {
	t.Parallel()
	_, hub := serve(t, nil)
	_, other := serve(t, nil)
	s := load(t, "smoke", "duration=3s", "population.devices=10")
	both := must(Duet(t.Context(), s, [2]Options{hub, other}))
	a, b := both[0].Summary, both[1].Summary
	if a.Pair == "" || a.Pair != b.Pair || a.Counters[results.EnvelopesSent] != b.Counters[results.EnvelopesSent] {
		t.Errorf("the pairs are %q and %q, and the counters\n%v\n%v", a.Pair, b.Pair, a.Counters, b.Counters)
	}
	both, err := Duet(t.Context(), s, [2]Options{hub, {Target: Target{URLs: []string{"ws://127.0.0.1:1"}}}})
	if err == nil || both[0] == nil || both[1] != nil {
		t.Errorf("%v, %v", both, err)
	}
}

func TestAnAttemptThatNeverBeganIsAResult(t *testing.T) {
	t.Parallel()
	crashes := Options{Target: Target{Executable: "false"}, Out: t.TempDir()}
	if r, err := Attempt(t.Context(), load(t, "smoke"), crashes); err != nil || !r.Summary.NotMade {
		t.Errorf("%v, %v", r, err)
	}
}
