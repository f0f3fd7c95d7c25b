package check

import (
	"testing"
	"time"

	"wealdsim/results"
)

func TestAnUnexercisedCheckNeverPasses(t *testing.T) {
	for _, check := range results.CheckNames() {
		judge(t, check, []story{{string(check), untested, "", func(*history) {}}})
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
		if got, why := withinBound(m, results.Ack, results.Burst, nil); got != c.want {
			t.Errorf("%+v: got %s: %s", c, got, why)
		}
	}
}
