package verdict

import (
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
)

func scenarioWith(t *testing.T, threshold string) scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Load("smoke", "thresholds="+threshold)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// acks are that many of 1 ms, and that many of 5 s.
func acks(fast, slow int64) results.Measurements {
	return results.Measurements{Histograms: map[results.Measure]results.Histogram{results.Ack: {{1000, fast}, {5_000_000, slow}}}}
}

// nine has that counter at 9, and nothing else.
func nine(c results.Counter) results.Measurements {
	return results.Measurements{Counters: map[results.Counter]int64{c: 9}}
}

func TestAThresholdNeedsSomethingToJudge(t *testing.T) {
	for _, c := range []struct {
		threshold string
		measured  results.Measurements
		want      results.Verdict
		says      string
	}{
		{"{figure: ack.p99, max: 1s}", acks(1, 0), results.Inconclusive, "99 more are needed"},
		{"{figure: ack.p99, max: 1s}", acks(98, 1), results.Inconclusive, "1 more"},
		{"{figure: ack.p99, max: 1s}", acks(99, 1), results.Pass, "1.00 ms"},
		{"{figure: ack.p99, max: 1s}", acks(0, 2), results.Fail, "5.00 s"},
		{"{figure: ack.p99, max: 1s}", acks(0, 0), results.Inconclusive, "needs 100"},
		{"{figure: ack.p99.9, max: 1s}", acks(400, 0), results.Inconclusive, "600 more"},
		{"{figure: ack.p99.9, max: 1s}", acks(1000, 0), results.Pass, ""},
		{"{figure: ack.p99.99, max: 1s}", acks(10_000, 0), results.Pass, ""},
		{"{figure: ack.p50, max: 1s}", acks(0, 10), results.Inconclusive, "10 more"},
		{"{figure: ack.p50, max: 1s}", acks(0, 11), results.Fail, ""},
		{"{figure: ack.p50, min: 1s}", acks(9, 0), results.Inconclusive, "11 more"},
		{"{figure: ack.p50, min: 1s}", acks(10, 0), results.Fail, ""},
		{"{figure: ack.p1, min: 1s}", acks(0, 30), results.Inconclusive, "70 more"},
		{"{figure: ack.max, max: 1s}", acks(1, 0), results.Pass, ""},
		{"{figure: ack.max, max: 1s}", acks(0, 1), results.Fail, ""},
		{"{figure: beat.max, max: 1s}", acks(500, 0), results.Inconclusive, notMeasured},
		{"{figure: health_probes_failed, max: 0}", nine(results.BeatsSent), results.Inconclusive, "/healthz was not probed"},
		{"{figure: health_probes, min: 1}", nine(results.BeatsSent), results.Inconclusive, "/healthz was not probed"},
		{"{figure: health_probes_failed, max: 0}", nine(results.HealthProbes), results.Pass, "0"},
		{"{figure: envelopes_lost, max: 0}", nine(results.BeatsSent), results.Inconclusive, "no envelope was sent"},
		{"{figure: envelopes_lost, max: 0}", nine(results.EnvelopesSent), results.Pass, "0"},
		{"{figure: envelopes_acked, min: 1}", nine(results.BeatsSent), results.Fail, "0"},
		{"{figure: beats_shed, max: 0}", nine(results.BeatsSent), results.Inconclusive, "no beat was due"},
		{"{figure: beats_shed, max: 0}", nine(results.BeatsShed), results.Fail, "9"},
		{"{figure: unexpected_disconnects, max: 0}", nine(results.DevicesConnected), results.Pass, "0"},
	} {
		got, _ := judgeThreshold(scenarioWith(t, c.threshold).Thresholds[0], wholeRun, &results.Result{Measurements: c.measured}, false)
		if got.Verdict != c.want || !strings.Contains(got.Value, c.says) {
			t.Errorf("%s on %v: %s (%s), want %s (%s)", c.threshold, c.measured, got.Verdict, got.Value, c.want, c.says)
		}
	}
}

func TestAThresholdsReasonHasAKind(t *testing.T) {
	lagging := acks(0, 200)
	lagging.Histograms[results.Lag] = results.Histogram{{200_000, 1000}}
	for want, c := range map[results.ReasonKind]struct {
		threshold string
		measured  results.Measurements
	}{
		results.ThresholdFailed: {"ack.p99, max: 4s", lagging},
		results.OwnLag:          {"ack.p99, max: 4500ms", lagging},
		results.TooFewSamples:   {"ack.p99, max: 1s", acks(9, 0)},
		results.NotMeasured:     {"relay_cpu, max: 1s", acks(9, 0)},
	} {
		limit := scenarioWith(t, "{figure: "+c.threshold+"}").Thresholds[0]
		if got, kind := judgeThreshold(limit, wholeRun, &results.Result{Measurements: c.measured}, false); kind != want {
			t.Errorf("%+v gives %s, want %s", got, kind, want)
		}
	}
}

func TestAGeneratorThatStaysBehindCanExplainAnyLatency(t *testing.T) {
	s := scenarioWith(t, "{figure: ack.p99, max: 1s, abort: yes}")
	// Three times either lag is far less than the 5 s that the acks took.
	for lag, want := range map[int64]results.Verdict{200_000: results.Fail, 400_000: results.Inconclusive} {
		m := acks(0, 200)
		m.Histograms[results.Lag] = results.Histogram{{lag, 1000}}
		stop := Breached(s, m, nil)
		if stop == nil {
			t.Fatalf("with a lag of %d µs, the load goes on against a relay that may be drowning", lag)
		}
		m.Aborted = stop.Figure
		if got, _ := judgeThreshold(s.Thresholds[0], wholeRun, &results.Result{Measurements: m}, false); got.Verdict != want {
			t.Errorf("with a lag of %d µs: %s (%s), want %s", lag, got.Verdict, got.Value, want)
		}
	}
}

func TestOnlyAProvenBreachStopsTheLoad(t *testing.T) {
	s := scenarioWith(t, "{figure: ack.p99, max: 1s, abort: yes}")
	if stop := Breached(s, acks(30, 1), nil); stop != nil {
		t.Errorf("one slow ack breaches %s, although a p99 allows one in a hundred", stop.Figure)
	}
	m := results.Measurements{Aborted: Breached(s, acks(0, 0), results.Histogram{{5_000_000, 20}}).Figure}
	if got, _ := judgeThreshold(s.Thresholds[0], wholeRun, &results.Result{Measurements: m}, true); m.Aborted != "ack.p99" || got.Verdict != results.Fail {
		t.Errorf("with 20 envelopes waiting and no ack at all, %q stops the load and the threshold is %+v", m.Aborted, got)
	}
}

func TestSharesCostsAndRecoveriesAreJudged(t *testing.T) {
	r := &results.Result{
		Summary: results.Summary{
			Duration: 60, Relay: &results.Usage{CPUSeconds: 30, PeakRSS: 100 << 20}, Roster: results.Roster{ShownGone: new(0.02)},
			Events: []results.Event{{Fault: true, Start: 5, End: 10, Reconnected: new(4.0)}, {Fault: true, Start: 40, End: 45, Reconnected: new(7.0)}},
		},
		Measurements: results.Measurements{
			Counters:   map[results.Counter]int64{results.BeatsDelivered: 980, results.BeatsShed: 20},
			Histograms: map[results.Measure]results.Histogram{results.Delivery.In(results.Impaired): {{8_000_000, 200}}},
			Downtimes:  map[int]results.Downtime{0: {Dropped: 5, Returned: 5, Back: 4, FirstDropped: 5, FirstReturned: 11}},
		},
		Series: results.Series{Step: 1, Points: []results.Sample{{Second: 59, Gauges: map[results.Gauge]float64{results.Online: 4}}}},
	}
	for threshold, want := range map[string]results.Verdict{
		"beats_shed, max: 2%": results.Pass, "beats_shed, max: 1%": results.Fail, "media_lost, max: 1%": results.Inconclusive,
		"relay_cpu, max: 0.6 cores": results.Pass, "relay_cpu, max: 29s": results.Fail, "database_cpu, max: 1s": results.Inconclusive,
		"relay_peak_memory, max: 99MiB": results.Fail, "relay_idle_memory, max: 1GiB": results.Inconclusive,
		"shown_gone, max: 1%": results.Fail, "migration, max: 1s": results.Inconclusive,
		"reconnected_after, max: 7s": results.Pass, "reconnected_after, max: 6s": results.Fail,
		"roster_full_after, max: 25s": results.Fail, "roster_full_after, max: 35s": results.Inconclusive,
		"outage, max: 6s": results.Pass, "all_back, max: 50s": results.Fail, "all_back, max: 1h": results.Inconclusive,
		"delivery/impaired.p99, max: 5s": results.Fail, "delivery/calm.p99, max: 5s": results.Inconclusive,
	} {
		if got, _ := judgeThreshold(scenarioWith(t, "{figure: "+threshold+"}").Thresholds[0], wholeRun, r, false); got.Verdict != want {
			t.Errorf("%s: %s (%s), want %s", threshold, got.Verdict, got.Value, want)
		}
	}
}
