package sim

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

func TestEachLegalHubKeepsItsHistory(t *testing.T) {
	t.Parallel()
	for hub, tamper := range legalHubs {
		for _, scenario := range []string{restarted, restartedYoung, restartedWithCommits} {
			r := runText(t, Options{Virtual: true, tamper: tamper}, scenario)
			if c := checkNamed(r, results.HistoryIsKept); c.Verdict != results.Pass {
				t.Errorf("%s, in %s: %s: %s", hub, scenario, c.Verdict, c.Detail)
			}
		}
	}
}

func TestHistoryBeyondReconciliationIsFetchedBySubscribing(t *testing.T) {
	t.Parallel()
	for name, tamper := range map[string]func(*virtual.Config){
		"reference":       nil,
		"gaps in seq":     withGaps(func(wire.ID) uint64 { return 2 }),
		"small backfills": withProfile(func(p *profile) { p.backfill = 50 }),
	} {
		r := runText(t, Options{Virtual: true, tamper: tamper}, outgrown)
		wantVerdict(t, r, results.Pass)
		e := r.Measurements.Evidence[results.HistoryIsKept]
		if e.Seen["held"] < 100_390 || e.Seen["compared"] != e.Seen["held"] || r.Summary.Counters[results.Refusals] > 0 {
			t.Errorf("%s: %v, after %d refusals", name, e.Seen, r.Summary.Counters[results.Refusals])
		}
	}
}

func TestTheAuditOfManyAgedGroupsKeepsToItsBudgets(t *testing.T) {
	t.Parallel()
	r := runText(t, Options{Virtual: true}, "{duration: 5s, population: {devices: 2, groups: 256, history: 300}, require: history-is-kept}")
	wantVerdict(t, r, results.Pass)
	if c := checkNamed(r, results.HistoryIsKept); !strings.HasPrefix(c.Detail, "76,800 earlier") || r.Summary.Counters[results.Refusals] > 0 {
		t.Errorf("%s, after %d refusals", c.Detail, r.Summary.Counters[results.Refusals])
	}
}

func TestALossIsHeldAgainstTheCheckOfItsAge(t *testing.T) {
	t.Parallel()
	for seq, want := range map[uint64][]results.CheckName{
		500:  {results.HistoryIsKept},
		1001: {results.NoSilentLoss, results.HistoryIsKept},
		1020: {results.NoSilentLoss},
	} {
		if got := failures(runText(t, Options{Virtual: true, tamper: damages(deleted, seq, seq)}, restarted)); !slices.Equal(got, want) {
			t.Errorf("the loss of seq %d fails %v", seq, got)
		}
	}
}

// losing is a store that loses one seq of each group once the group has grown past a head.
type losing struct {
	relay.Store
	seq, past *atomic.Uint64
}

func (l losing) hit(group wire.ID, seq uint64) bool {
	return seq == l.seq.Load() && l.Head(group) > l.past.Load()
}

func TestWhatEarlierRunsLeftIsAudited(t *testing.T) {
	t.Parallel()
	// The first leaves so few envelopes that a relay lists them, and the second enough for fingerprints.
	for name, rate := range map[string]string{"listed": "2/s", "fingerprinted": "20/s"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario := "{duration: 1s, population: {devices: 4}, writers: {share: 100%, rate: " + rate + "}, require: no-silent-loss}"
			var seq, past atomic.Uint64
			opts := servesFounded(t, func(s relay.Store) relay.Store { return damaged{s, deleted, losing{s, &seq, &past}.hit} })
			for _, want := range []results.Verdict{results.NotExercised, results.Pass} {
				r := runText(t, opts, scenario)
				if c := checkNamed(r, results.HistoryIsKept); c.Verdict != want {
					t.Errorf("%s, want %s: %s", c.Verdict, want, c.Detail)
				}
				past.Add(uint64(r.Summary.Counters[results.EnvelopesAcked]))
			}
			seq.Store(1)
			if got := failures(runText(t, opts, scenario)); !slices.Equal(got, []results.CheckName{results.HistoryIsKept}) {
				t.Errorf("a relay that loses an earlier run's envelope under load fails %v", got)
			}
		})
	}
}

func TestConformRestartsAnAgedRelay(t *testing.T) {
	t.Parallel()
	r := runNamed(t, "", Options{Virtual: true, tamper: narrowed(func(cfg *virtual.Config) {
		if cfg.Plan.Scenario.Name == "conform-history" {
			damages(deleted, 500, 500)(cfg)
		}
	})})
	line := r.Summary.Promises[slices.IndexFunc(r.Summary.Promises, func(p results.Promise) bool { return p.Check == results.HistoryIsKept })]
	if got := failures(r); !slices.Equal(got, []results.CheckName{results.HistoryIsKept}) || line.Verdict != results.Fail {
		t.Errorf("%v fail, and the table has %+v", got, line)
	}
}
