package diagnose

import (
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
)

type levels = map[results.Gauge]float64

var (
	started = Clues{Command: "wealdsim run steady --devices 100 --proxy caddy --relay-bin ./relay"}
	running = Clues{Command: "wealdsim run steady --header \"$HEADER\" --set 'description=a --devices 3' --target wss://staging", Running: true}
)

// slow is a run of 30 s that failed ack.p99, with 1,000 acks a second, and with those levels from second 12 to the one given.
func slow(until int, strained levels) *results.Result {
	r := &results.Result{Series: results.NewSeries(30), Summary: results.Summary{
		Verdict: results.Fail, Duration: 30, Machine: results.Machine{Cores: 2}, Relay: &results.Usage{}, Database: &results.Usage{},
		Thresholds: []results.Threshold{{Figure: "ack.p99", Verdict: results.Fail}},
	}}
	for second := range 30 {
		s := results.Sample{Second: second, Gauges: levels{results.RelayCPU: 0.2}, Counts: map[results.Counter]int64{results.EnvelopesAcked: 1000}}
		if second >= 12 && second < until {
			s.Gauges, s.Latency = strained, map[results.Measure]results.Histogram{results.Ack: {{int64(second) * 100_000, 1000}}}
		}
		r.Series.Add(s)
	}
	return r
}

func TestAShortageIsNamedWithItsOnset(t *testing.T) {
	for want, strained := range map[results.Bottleneck]levels{
		results.ByRelayCPU:     {results.RelayCPU: 0.7, results.DatabaseCPU: 0.6, results.ProxyCPU: 0.4, results.GeneratorCPU: 0.2},
		results.ByGenerator:    {results.RelayCPU: 0.4, results.GeneratorCPU: 1.5},
		results.ByDatabasePool: {results.PoolSize: 1, results.PoolInUse: 1, results.DatabaseLocked: 0},
		results.ByWorkspaceRow: {results.PoolSize: 16, results.PoolInUse: 16, results.DatabaseLocked: 14},
		results.BySlowDatabase: {results.PoolSize: 32, results.PoolInUse: 32, results.DatabaseLocked: 1},
		results.ByDescriptors:  {results.RelayFiles: 1024, results.RelayFileLimit: 1024},
		results.ByDisk:         {results.DiskFree: 0},
	} {
		if d := Of(slow(18, strained), started); d.Cause != want || d.At == nil || *d.At != 12 || d.Command == "" {
			t.Errorf("want %s from second 12: %+v, %s", want, d, d.When())
		}
	}
}

func TestCPUThatIsSpareOnlyOnAverageDoesNotPutTheBlameOnTheDatabase(t *testing.T) {
	for cpu, want := range map[float64]results.Bottleneck{2: results.ByRelayCPU, 0.2: results.BySlowDatabase} {
		r := slow(22, levels{results.RelayCPU: cpu, results.PoolSize: 64, results.PoolInUse: 64, results.DatabaseLocked: 0})
		for i := range r.Series.Points {
			if p := &r.Series.Points[i]; p.Latency == nil {
				p.Gauges[results.PoolInUse], p.Latency = 1, map[results.Measure]results.Histogram{results.Ack: {{20_000, 1000}}}
			}
		}
		if d := Of(r, started); d.Cause != want {
			t.Errorf("with %g cores in use while the pool is full, want %s: %+v", cpu, want, d)
		}
	}
}

func TestStorageThatIsOutOfReachCallsForNoWatching(t *testing.T) {
	r := slow(0, nil)
	r.Summary.Verdict, r.Summary.Thresholds, r.Summary.Relay, r.Summary.Database = results.Inconclusive, nil, nil, nil
	r.Measurements.Excused = map[results.Excuse]int64{results.OutOfReach: 2}
	if d := Of(r, running); d.Cause != results.ByNothing || d.Command != running.Command+" --set files=no" {
		t.Errorf("%+v", d)
	}
}

func TestTheGeneratorsOwnTroubleDoesNotHideABrokenRule(t *testing.T) {
	for _, kind := range []results.ReasonKind{results.WorkerLost, results.TooFewDescriptors} {
		r := slow(0, nil)
		r.Summary.Checks = []results.Check{{Name: results.NoSilentLoss, Verdict: results.Fail, Violations: 1, Detail: "lost"}}
		r.Summary.SetReasons(results.Reason{Kind: results.CheckFailed}, results.Reason{Kind: kind})
		if d := Of(r, started); d.Cause != results.ByBrokenPromise {
			t.Errorf("%s: %+v", kind, d)
		}
	}
}

func TestABlipIsNoCause(t *testing.T) {
	if d := Of(slow(13, levels{results.RelayCPU: 2}), Clues{}); d.Cause != results.ByUnknown {
		t.Errorf("%+v", d)
	}
}

func TestAnUnwatchedRelayIsUnknownAndTheFlagsAreNamed(t *testing.T) {
	r := slow(30, levels{results.GeneratorCPU: 0.1})
	r.Summary.Relay, r.Summary.Database = nil, nil
	d := Of(r, Clues{Running: true, Command: "wealdsim run steady --target wss://staging"})
	if d.Cause != results.ByUnknown || !strings.HasPrefix(d.Command, "wealdsim run steady --target wss://staging --watch-relay") {
		t.Errorf("%+v", d)
	}
}

func TestABusyRelayThatLosesAnEnvelopeHasBrokenAPromise(t *testing.T) {
	for name, want := range map[results.CheckName]results.Bottleneck{
		results.NoSilentLoss: results.ByBrokenPromise, results.BeatsReachReaders: results.ByRelayCPU,
	} {
		r := slow(30, levels{results.RelayCPU: 2})
		r.Summary.Checks = []results.Check{{Name: name, Verdict: results.Fail, Violations: 1, Witnesses: []results.Witness{{What: "lost", At: 20}}}}
		if d := Of(r, Clues{}); d.Cause != want {
			t.Errorf("%s: %+v", name, d)
		}
	}
}

func TestTheCommandAllowsEveryFailureAndTheWitnessIsKeptWhole(t *testing.T) {
	r := slow(0, nil)
	r.Summary.Checks = []results.Check{
		{Name: results.DowngradeIsTold, Verdict: results.Fail, Violations: 1, Witnesses: []results.Witness{{What: "† told late", At: 5}}},
		{Name: results.HandshakesInOrder, Verdict: results.Fail, Violations: 1, Witnesses: []results.Witness{{What: "missed", At: 9}}},
		{Name: results.LimitsHold, Verdict: results.Fail, Allowed: true},
	}
	if d := Of(r, Clues{Command: "wealdsim conform"}); d.Command != "wealdsim conform" {
		t.Errorf("harm to healthy devices cannot be allowed, and the advice is %+v", d)
	}
	for cell, want := range map[string]string{
		"beats/receive-commit/untold": "wealdrelay-0.1.27",
		"beats/send-commit/untold":    "downgrade-is-told:envelopes/quiet,handshakes-arrive-in-order:beats/send-commit/untold",
	} {
		checks := r.Summary.Checks
		checks[len(checks)-3].Faults = []results.CheckName{results.DowngradeIsTold.In("envelopes/quiet")}
		checks[len(checks)-2].Faults = []results.CheckName{results.HandshakesInOrder.In(cell)}
		if d := Of(r, Clues{Command: "wealdsim conform"}); d.Evidence != "† told late." || d.Command != "wealdsim conform --allow-fail "+want {
			t.Errorf("%+v", d)
		}
	}
}

func TestAnEnvelopeThatMediaDisplacedIsNoShortage(t *testing.T) {
	r := slow(30, levels{results.RelayCPU: 2})
	r.Summary.Checks = []results.Check{{Name: results.CallsNeverStarve, Verdict: results.Fail, Violations: 1, Detail: "displaced"}}
	for kind, want := range map[scenarios.Kind]results.Bottleneck{
		scenarios.StallProbe: results.ByBrokenPromise, scenarios.ProbeCalls: results.ByRelayCPU,
	} {
		if d := Of(r, Clues{Scenario: scenarios.Scenario{Events: []scenarios.Event{{Do: kind}}}}); d.Cause != want {
			t.Errorf("%s: %+v", kind, d)
		}
	}
}

func TestADatabaseThatAcknowledgesQuicklyIsNotSlow(t *testing.T) {
	r := slow(0, nil)
	for i := range r.Series.Points {
		p := &r.Series.Points[i]
		p.Gauges, p.Counts = levels{results.PoolSize: 8, results.PoolInUse: 2}, map[results.Counter]int64{results.EnvelopesAcked: 1}
		p.Latency = map[results.Measure]results.Histogram{results.Ack: {{3000, 1}}}
	}
	if d := Of(r, Clues{}); d.Cause != results.ByUnknown {
		t.Errorf("%+v", d)
	}
}

func TestAnIdlePoolOfOneIsNotFull(t *testing.T) {
	r := slow(0, nil)
	for i := range r.Series.Points {
		p := &r.Series.Points[i]
		p.Gauges, p.Latency = levels{results.PoolSize: 1, results.PoolInUse: 1}, map[results.Measure]results.Histogram{results.Ack: {{3000, 1000}}}
	}
	if d := Of(r, Clues{}); d.Cause != results.ByUnknown {
		t.Errorf("%+v", d)
	}
}

func TestAFailedPercentileIsGivenNoOnset(t *testing.T) {
	r := slow(0, nil)
	r.Summary.Checks = []results.Check{{Name: results.SlowIsIsolated, Verdict: results.Fail, Witnesses: []results.Witness{{What: "over the bound"}}}}
	if d := Of(r, Clues{}); d.Cause != results.ByBrokenPromise || d.At != nil {
		t.Errorf("%+v", d)
	}
}

func TestTheConnectionThatReadsThePoolIsNoSlowRequest(t *testing.T) {
	r := slow(0, nil)
	for i := range r.Series.Points {
		p := &r.Series.Points[i]
		p.Gauges, p.Counts = levels{results.PoolSize: 8, results.PoolInUse: 1}, map[results.Counter]int64{results.BeatsSent: 10}
	}
	if d := Of(r, Clues{}); d.Cause != results.ByUnknown {
		t.Errorf("%+v", d)
	}
}
