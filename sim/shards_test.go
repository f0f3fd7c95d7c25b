package sim

import (
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
)

// sharded cuts each workspace into that many shards. With a delay they are as if on machines of their own.
func sharded(shards int, feedDelay time.Duration, tamper func(*virtual.Config)) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		cfg.Shards, cfg.FeedDelay = shards, feedDelay
		tamper(cfg)
	}
}

// shardCounts are those that a case is run on: all three with WEALDSIM_POOLS, and otherwise one that its name picks.
func shardCounts(name string) []int {
	all := []int{1, 2, 4}
	if os.Getenv("WEALDSIM_POOLS") != "" {
		return all
	}
	return all[crc32.ChecksumIEEE([]byte(name))%3:][:1]
}

// sameLedger leaves out what calls add, since their participants are drawn from one shard.
func sameLedger(a, b results.Ledger) bool {
	a, b = maps.Clone(a), maps.Clone(b)
	// A repeat of the audit's last answer comes after the end, unless a shard is still waiting for the others.
	if answers := a[results.OwedAnswers]; answers.Unowed > 0 && b[results.OwedAnswers].Unowed > 0 {
		answers.Unowed = b[results.OwedAnswers].Unowed
		a[results.OwedAnswers] = answers
	}
	if a[results.OwedSignals].Owed > 0 {
		for _, debt := range []results.Debt{results.OwedMedia, results.OwedSignals, results.OwedAnswers} {
			delete(a, debt)
			delete(b, debt)
		}
	}
	return maps.Equal(a, b)
}

func TestShardsKeepTheLedgerOfTheWhole(t *testing.T) {
	t.Parallel()
	for _, name := range lastingScenarios {
		f := lastingFault{setting: setting{name, "commits"}, seed: 1}
		whole := runLasting(t, f, f.scenario(f.seed))
		for _, shards := range []int{2, 4} {
			cut := runLastingAs(t, &faultyRun{fault: f, shards: shards}, f.scenario(f.seed))
			if cut.verdict != results.Pass || !sameLedger(cut.ledger, whole.ledger) {
				t.Errorf("%s on %d shards: %s %q\n%+v, and whole\n%+v", name, shards, cut.verdict, cut.reasons, cut.ledger, whole.ledger)
			}
		}
	}
}

// A call's participants are drawn from one shard, so a run with calls has other traffic, and is held to the hub's books instead.
func TestLastingFaultsGetOneVerdictOnAnyNumberOfShards(t *testing.T) {
	t.Parallel()
	first := numberFrom(t, "WEALDSIM_FIRST_SEED", 1)
	for seed := range numberFrom(t, "WEALDSIM_SEEDS", 60) {
		f := drawFault(uint64(first + seed))
		whole := runLasting(t, f, f.scenario(f.seed))
		for _, shards := range []int{2, 4} {
			cut := runLastingAs(t, &faultyRun{fault: f, shards: shards}, f.scenario(f.seed))
			if same := cut.verdict == whole.verdict && sameLedger(cut.ledger, whole.ledger); cut.wrong() != "" || (!same && f.with != "calls") {
				t.Errorf("on %d shards: %v\n%+v, and whole it is %s\n%+v", shards, cut, cut.ledger, whole.verdict, whole.ledger)
			}
		}
	}
}

// Between machines the news of a frame comes after the frame itself, and its time is known only within bounds.
func TestASlowFeedBlamesNoMoreAndStillCatches(t *testing.T) {
	t.Parallel()
	first := numberFrom(t, "WEALDSIM_FIRST_SEED", 1)
	for i, name := range lastingScenarios {
		with := []string{"commits", "calls", "cursors"}[(first+i)%3]
		f, delay := lastingFault{setting: setting{name, with}, seed: uint64(first + i)}, []time.Duration{3, 60}[(first+i)%2]*time.Millisecond
		if c := runLastingAs(t, &faultyRun{fault: f, shards: 3, feedDelay: delay}, f.scenario(f.seed)); c.verdict != results.Pass {
			t.Errorf("with a feed of %s: %v", delay, c)
		}
	}
	for seed := range numberFrom(t, "WEALDSIM_SEEDS", 60) {
		f := drawFault(uint64(first + seed))
		if c := runLastingAs(t, &faultyRun{fault: f, shards: 3, feedDelay: 3 * time.Millisecond}, f.scenario(f.seed)); c.wrong() != "" {
			t.Errorf("%s: %v", c.wrong(), c)
		}
	}
}

func TestAFeedThatIsFarBehindMakesARunInconclusive(t *testing.T) {
	t.Parallel()
	for _, delay := range []time.Duration{2 * time.Second, time.Hour} {
		t.Run(fmt.Sprint(delay), func(t *testing.T) {
			r := runNamed(t, "smoke", Options{Virtual: true, tamper: sharded(2, delay, narrowed(nil))})
			wantVerdict(t, r, results.Inconclusive)
		})
	}
}
