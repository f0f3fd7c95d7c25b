package sim

import (
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
)

func TestTheSeriesHasEveryDebtAndShowsTheOneReaderThatWaited(t *testing.T) {
	t.Parallel()
	s, err := scenarios.Parse("test", []byte(`{duration: 30s, population: {devices: 40, one_workspace: yes}, writers: {share: 5%, rate: 1/s},
  events: [{at: 10s, for: 4s, do: stall, count: 1}]}`))
	if err != nil {
		t.Fatal(err)
	}
	r, err := Run(t.Context(), s, Options{Virtual: true})
	if err != nil {
		t.Fatal(err)
	}
	var missing results.Balance
	for _, b := range r.Summary.Ledger {
		missing = missing.Plus(b, 1)
	}
	starved := map[int]bool{}
	for _, p := range r.Series.Points {
		missing = missing.Plus(p.Debts, -1)
		for reader, ms := range p.Waits {
			if ms > 1000 {
				starved[reader] = true
			}
		}
	}
	if missing != (results.Balance{}) || len(starved) != 1 {
		t.Errorf("the series lacks %+v, and these readers waited: %v", missing, starved)
	}
}

func TestAnEventAfterTheRunStoppedHitNobody(t *testing.T) {
	t.Parallel()
	s, err := scenarios.Parse("test", []byte(`{population: {devices: 40}, thresholds: [{figure: envelopes_acked, max: 10, abort: yes}],
  events: [{at: 1s, for: 1s, do: drop, count: 1}, {name: late, at: 40s, for: 2s, do: drop}]}`))
	if err != nil {
		t.Fatal(err)
	}
	r, err := Run(t.Context(), s, Options{Virtual: true})
	if err != nil {
		t.Fatal(err)
	}
	if early, late := r.Summary.Events[0], r.Summary.Events[1]; early.NotReached || early.Toll == nil || !late.NotReached || late.Toll != nil || late.Window != nil {
		t.Errorf("%+v and %+v", early, late)
	}
}
