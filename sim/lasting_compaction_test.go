package sim

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// This file draws lasting faults in compaction: a compact event at any moment of a built-in scenario, on a hub that mistreats every DROP in one way.

// drawCompactionFault returns a case, and whether its hub breaks the promise. struck counts the DROPs that the hub has said it carried out.
func drawCompactionFault(seed uint64, struck *int) (s scenarios.Scenario, name string, tamper func(*virtual.Config), broken bool) {
	r := rand.New(rand.NewPCG(seed, 3))
	s = setting{oneOf(r, "smoke", "steady", "reconnect-storm", "flaky-network", "crash"), oneOf(r, "", "commits")}.scenario(seed)
	e := scenarios.NewEvent(scenarios.Compact)
	e.At, e.Envelopes, e.Size = scenarios.Duration(r.Int64N(int64(s.Duration)*2/3)), scenarios.Count(1+r.IntN(5)), oneOf[scenarios.Size](r, 140, 4<<10)
	s.Events, s.Population.History, s.Drain = append(s.Events, e), oneOf[scenarios.Count](r, 0, 300), scenarios.Duration(2*time.Minute)
	if r.IntN(3) == 0 {
		name = oneOf(r, slices.Sorted(maps.Keys(legalCompactions))...)
		return s, name, legalCompactions[name], false
	}
	d, by := dropper{says: func(*wire.Dropped) { *struck++ }}, 1+r.Uint64N(3)
	switch name = oneOf(r, "harms an anchor", "harms what follows", "miscounts", "hangs up"); name {
	case "harms an anchor":
		d.how, d.harms = oneOf(r, deleted, emptied), func(seq, barrier uint64) bool { return seq == barrier }
	case "harms what follows":
		d.how, d.harms = oneOf(r, deleted, emptied), func(seq, barrier uint64) bool { return seq == barrier+by }
	case "miscounts":
		kept := r.IntN(2) == 0
		d.says = func(a *wire.Dropped) {
			if *struck++; kept {
				a.Kept -= min(by, a.Kept)
			} else {
				a.Deleted += by
			}
		}
	default:
		d.order = func(_ *tampered, c *relay.Conn, _ *wire.DropOrder) bool {
			*struck++
			c.End()
			return false
		}
	}
	return s, fmt.Sprintf("it %s (%d)", name, by), d.install, true
}

func TestLastingFaultsAreCaughtInCompaction(t *testing.T) {
	t.Parallel()
	seeds := 24
	if os.Getenv("WEALDSIM_POOLS") != "" {
		seeds = 200
	}
	first, seeds, counts := numberFrom(t, "WEALDSIM_FIRST_SEED", 1), min(numberFrom(t, "WEALDSIM_SEEDS", seeds), 200), map[results.Verdict]int{}
	for seed := first; seed < first+seeds; seed++ {
		struck := 0
		s, name, tamper, broken := drawCompactionFault(uint64(seed), &struck)
		sum := must(Run(t.Context(), s, Options{Virtual: true, totalsOnly: true, tamper: sharded(1+seed%2, 0, tamper)})).Summary
		if counts[sum.Verdict]++; (sum.Verdict == results.Fail) != (broken && struck > 0) {
			t.Errorf("seed %d, %s at %s: %s, and the verdict is %s: %.400q", seed, s.Name, s.Events[len(s.Events)-1].At, name, sum.Verdict, sum.Reasons)
		}
		for debt, balance := range sum.Ledger {
			if balance.Open() != 0 {
				t.Errorf("seed %d: the ledger's %s do not balance: %+v", seed, debt, balance)
			}
		}
	}
	if t.Log(counts); seeds >= 24 && (counts[results.Fail] < seeds/3 || counts[results.Pass] < seeds/8) {
		t.Error("too few faults put the check to the test")
	}
}
