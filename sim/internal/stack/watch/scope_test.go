package watch

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/stack"
	"wealdsim/sim/internal/stack/host"
)

func TestAFigureIsOfTheLoadOrElseNull(t *testing.T) {
	const s = time.Second
	query := func(gauge results.Gauge, change func(*stack.Poll)) func(script) fake {
		return func(source script) fake {
			p := source.poll("--query", gauge, 0)
			change(&p)
			return fake{polls: []stack.Poll{p}}
		}
	}
	// As it was typed, the rate gives one core. Over the load alone it gives two.
	rate := func(scrape time.Duration) func(script) fake {
		return query(results.RelayCPU, func(p *stack.Poll) {
			p.Rate, p.Over = time.Minute, func(_ context.Context, window time.Duration) (float64, error) {
				if window < 2*scrape {
					return 0, stack.ErrNoSeries
				}
				return 2, nil
			}
		})
	}
	overLimit := func(source script) fake {
		f := rate(s)(source)
		return fake{polls: append(f.polls, source.poll("--query", results.RelayCPULimit, 0))}
	}
	stranger := func(script) fake {
		return fake{relay: stack.Metered{Flag: "--watch-relay", Read: func() (stack.Reading, error) {
			return stack.Reading{Memory: 4096, Unreached: true}, nil
		}}}
	}
	for doubt, build := range map[string]func(script) fake{
		"":                           rate(5 * s),
		"fewer than the two scrapes": rate(15 * s),
		"looks 1m0s back":            query(results.RelayCPU, func(p *stack.Poll) { p.Lag = time.Minute }),
		"was not scraped":            query(results.RelayMemory, func(p *stack.Poll) { p.Age = func(context.Context) time.Duration { return 14 * s } }),
		"and the limit is 1":         overLimit,
		"took none of the devices'":  stranger,
	} {
		f := watch(t, 0, 0, 14.5, build)
		doubts := fmt.Sprint(f.Measurements.Doubts)
		if !strings.Contains(doubts, doubt) || (f.Relay == nil) != (doubt != "") || (f.Relay != nil && (f.Relay.CPUSeconds != 22 || !f.Relay.Remote)) {
			t.Errorf("want %q: %+v, %q", doubt, f.Relay, doubts)
		}
	}
}

func TestOnlyThrottlingDuringTheLoadCounts(t *testing.T) {
	f := watch(t, 0, 0, 14.5, func(s script) fake {
		return fake{relay: stack.Metered{Flag: "--watch-relay", Read: func() (stack.Reading, error) {
			return stack.Reading{Memory: 4096, Limits: host.Limits{Cores: 0.02, Throttled: time.Hour + time.Since(s.epoch)/2}}, nil
		}}}
	})
	if f.Relay == nil || f.Relay.CPULimit != 0.02 || math.Abs(f.Relay.ThrottledSeconds-5.25) > 1e-6 {
		t.Errorf("%+v", f.Relay)
	}
}
