package watch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/stack"
)

type fake struct {
	relay, database, proxy stack.Metered
	polls                  []stack.Poll
}

func (f fake) Meters() stack.Meters {
	return stack.Meters{Relay: f.relay, Database: f.database, Proxy: f.proxy}
}
func (f fake) Polls() []stack.Poll                                            { return f.polls }
func (fake) ProbeHealth(context.Context, func(time.Time, time.Duration, int)) {}

func (fake) Footprint() stack.Footprint {
	return stack.Footprint{Started: func() []int { return nil }}
}

// script makes sources that run on a fake clock. They use one core and 4 KiB, and fail from one moment until another.
type script struct {
	epoch               time.Time
	downFrom, downUntil time.Duration
}

func (s script) err() error {
	if now := time.Since(s.epoch); now >= s.downFrom && now < s.downUntil {
		return errors.New("it is down")
	}
	return nil
}

func (s script) meter(flag string) stack.Metered {
	return stack.Metered{Flag: flag, Read: func() (stack.Reading, error) {
		return stack.Reading{CPU: time.Since(s.epoch), Memory: 4096}, s.err()
	}}
}

// poll answers after a delay. With no gauge it stands for /readyz.
func (s script) poll(flag string, gauge results.Gauge, delay time.Duration) stack.Poll {
	return stack.Poll{Flag: flag, Gauge: gauge, Read: func(ctx context.Context) (map[results.Gauge]float64, error) {
		err := s.err()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(delay):
			return map[results.Gauge]float64{gauge: 1}, err
		}
	}}
}

// watch follows a run whose load is on from 2 s to 12.5 s, and which ends at end.
func watch(t *testing.T, downFrom, downUntil, end float64, build func(script) fake) (f Findings) {
	seconds := func(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
	synctest.Test(t, func(*testing.T) {
		s := script{time.Now(), seconds(downFrom), seconds(downUntil)}
		w := New(build(s), func(results.Sample) {})
		w.Start(func() time.Duration { return time.Since(s.epoch) })
		w.Begin(seconds(2), seconds(10.5))
		time.Sleep(seconds(end))
		w.Stop()
		f = w.Findings()
	})
	return f
}

func TestAGapNeverPassesForATotal(t *testing.T) {
	named := func(s script) fake { return fake{relay: s.meter("--watch-relay")} }
	queried := func(gauge results.Gauge, delay time.Duration) func(script) fake {
		return func(s script) fake { return fake{polls: []stack.Poll{s.poll("--query", gauge, delay)}} }
	}
	besideReadyz := func(flag string, delay time.Duration) func(script) fake {
		return func(s script) fake {
			return fake{polls: []stack.Poll{s.poll(flag, "", delay), s.poll("--query", results.RelayCPU, 0)}}
		}
	}
	const null = -1
	for name, c := range map[string]struct {
		downFrom, downUntil, end float64
		build                    func(script) fake
		cpu                      float64
		doubt                    string
	}{
		"a whole meter":                {0, 0, 12.6, named, 10.5, ""},
		"a lost process":               {5.5, 99, 14.5, named, null, "--watch-relay measured, first 3 s after the load began: it is down"},
		"lost in the last moment":      {12.2, 99, 12.6, named, null, "--watch-relay"},
		"lost before the first look":   {0, 0.5, 14.5, named, null, "before the load"},
		"killed by the run":            {5.5, 7.5, 14.5, func(s script) fake { return fake{relay: s.meter("")} }, 10.5, ""},
		"a whole query":                {0, 0, 12.6, queried(results.RelayCPU, 0), 10.5, ""},
		"a slow Prometheus":            {0, 0, 12.6, queried(results.RelayCPU, 3*time.Second), 10.5, ""},
		"a silent Prometheus":          {0, 0, 12.6, queried(results.RelayCPU, time.Hour), null, "deadline"},
		"one bad answer":               {5.5, 6.5, 14.5, queried(results.RelayCPU, 0), null, "--query"},
		"one bad answer about memory":  {5.5, 6.5, 14.5, queried(results.RelayMemory, 0), null, "--query"},
		"a bad answer after the load":  {13.5, 99, 14.5, queried(results.RelayCPU, 0), 10.5, ""},
		"a slow /readyz":               {0, 0, 14.5, besideReadyz("--readyz", 2*time.Second), 10.5, ""},
		"a silent /readyz":             {0, 0, 14.5, besideReadyz("--readyz", time.Hour), 10.5, "--readyz"},
		"a silent /readyz, polled too": {0, 0, 14.5, besideReadyz("", time.Hour), 10.5, ""},
	} {
		f := watch(t, c.downFrom, c.downUntil, c.end, c.build)
		cpu, doubts := float64(null), fmt.Sprint(f.Measurements.Doubts)
		if f.Relay != nil {
			cpu = f.Relay.CPUSeconds
		}
		if math.Abs(cpu-c.cpu) > 1e-6 || !strings.Contains(doubts, c.doubt) || (c.doubt == "") != (len(f.Measurements.Doubts) == 0) {
			t.Errorf("%s: %g s of CPU and the doubts %q, want %g s and %q", name, cpu, doubts, c.cpu, c.doubt)
		}
	}
}

func TestAGapInTheDatabaseLeavesTheRelayItsTotal(t *testing.T) {
	f := watch(t, 5.5, 99, 14.5, func(s script) fake {
		return fake{relay: script{epoch: s.epoch}.meter("--watch-relay"), database: s.meter("--watch-database")}
	})
	want := results.Usage{CPUSeconds: 10.5, ConnectCPUSeconds: 2, PeakRSS: 4096, IdleRSS: 4096}
	if f.Relay == nil || *f.Relay != want || f.Database != nil || len(f.Measurements.Doubts) != 1 {
		t.Errorf("relay %+v, database %+v, doubts %q", f.Relay, f.Database, f.Measurements.Doubts)
	}
}
