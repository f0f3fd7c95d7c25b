package search

import (
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/sim"
)

func TestOnlyTheRelaysOwn503IsItsCap(t *testing.T) {
	for counter, want := range map[results.Counter]struct {
		bottleneck results.Bottleneck
		says       string
	}{
		results.ConnectsAtCap:       {results.ByConnectionCap, "WEALD_RELAY_MAX_CONNECTIONS"},
		results.ConnectsUnavailable: {results.ByUnknown, "7 found a proxy with no healthy relay"},
		results.ConnectsRelayDown:   {results.ByUnknown, "7 found the relay down"},
		results.ConnectsRateLimited: {results.ByFilter, "7 met a filter's rate limit"},
	} {
		r := &results.Result{Summary: results.Summary{
			Machine: results.Machine{Cores: 2}, Counters: map[results.Counter]int64{results.ConnectsRefused: 7, counter: 7},
		}}
		if got, evidence := bottleneck(r, 0); got != want.bottleneck || !strings.Contains(evidence, want.says) {
			t.Errorf("%s: %s: %s", counter, got, evidence)
		}
	}
}

func TestAGatesLimitIsNotTheRelays(t *testing.T) {
	got := unconnected(steady(t), sim.ConnectError{Connected: 5, Of: 9, AtFilter: true}, "429")
	if got.Verdict != results.Inconclusive || got.Bottleneck != results.ByFilter {
		t.Errorf("%+v", got)
	}
}
