package sim

import (
	"fmt"
	"reflect"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/forecast"
)

func TestANamedEventIsJudgedByItsOwnWindow(t *testing.T) {
	const day = `
duration: 40s
population: {people: 10, channels: [{name: general, open: yes, rate: 20/s}]}
writers: {share: 0%}
events:
  - {name: Calm, at: 2s, for: 10s, do: typing-burst, count: 3}
  - {name: Slow, at: 20s, for: 10s, do: latency, delay: 300ms, count: 10}
  - {name: Blink, at: 39s, for: 1s, do: typing-burst}
thresholds:
  - {figure: ack.p99, during: calm, max: 100ms}
  - {figure: ack/impaired.p99, during: SLOW, max: 100ms}
  - {figure: ack/impaired.p99, during: calm, max: 100ms}
  - {figure: ack.p99, during: blink, max: 100ms}
  - {figure: reconnected_after, during: slow, max: 5s}
`
	s := must(Run(t.Context(), must(scenarios.Parse("day", []byte(day))), Options{Virtual: true})).Summary
	for i, want := range []results.Verdict{results.Pass, results.Fail, results.Inconclusive, results.Inconclusive, results.Pass} {
		if got := s.Thresholds[i]; got.Verdict != want {
			t.Errorf("%+v, want %s", got, want)
		}
	}
	w := s.Events[0].Window
	if w.Hit != "3 of 10 devices" || w.Latency[results.Ack].Count != 200 || w.Latency[results.Delivery].Count != 1800 {
		t.Errorf("the first event's window is %+v", w)
	}
}

func TestACompanyHasOneForecastWhateverTheSeed(t *testing.T) {
	of := func(seed int) forecast.Load {
		return forecast.Of(must(scenarios.Parse("test", fmt.Appendf(nil,
			"{seed: %d, population: {devices: 200, channels: [{size: 200}, {count: 20, size: 8}]}}", seed))))
	}
	if a, b := of(2), of(3); !reflect.DeepEqual(a, b) || a.Steady.Envelopes == 0 {
		t.Errorf("%+v\nand\n%+v", a, b)
	}
}
