package machine

import (
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/model/cost"
)

func TestEachLimitSetsThePaceWhenItIsTheTightest(t *testing.T) {
	costs := results.Costs{Relay: results.ProcessCosts{Delivery: 1e-5}, Database: results.ProcessCosts{Envelope: 1e-3, ReconRow: 1e-6}, Usable: 0.8, WorkspaceWrites: 100}
	write, fanOut, rows := results.Work{Envelopes: 1}, results.Work{Deliveries: 1000}, results.Work{ReconRows: 1e5}
	for name, c := range map[string]struct {
		spec        Spec
		route       Route
		own, fanOut results.Work
		// seconds is what 1,000 jobs take, and refused how many of them are.
		seconds float64
		refused int
	}{
		"cores":             {Spec{Cores: 2}, Forwarded, results.Work{}, fanOut, 6.25, 0},
		"cores, for rows":   {Spec{Cores: 2, Pool: 1000}, Streamed, rows, results.Work{}, 50, 0},
		"the lock":          {Spec{Cores: 1000}, Forwarded, results.Work{}, fanOut, 10 * LockedShare, 0},
		"the row":           {Spec{Cores: 1000, Pool: 1000}, Stored, write, results.Work{}, 10, 0},
		"the pool, for 5 s": {Spec{Cores: 1000, Pool: 10}, Streamed, rows, results.Work{}, 5, 500},
	} {
		var at clock.Clock
		var last time.Duration
		c.spec.Costs = &cost.Model{Costs: costs}
		m, refused := New(c.spec, &at), 0
		for range 1000 {
			m.Do(m.Price(c.route, c.own, c.fanOut), func(served bool) {
				if last = at.Now; !served {
					refused++
				}
			})
		}
		at.RunUntil(time.Minute)
		if took := last.Seconds(); took < 0.97*c.seconds || took > 1.03*c.seconds || refused > c.refused || refused < c.refused-10 {
			t.Errorf("%s: %.2f s and %d refused, want %.2f s and %d", name, took, refused, c.seconds, c.refused)
		}
	}
}
