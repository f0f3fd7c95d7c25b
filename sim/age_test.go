package sim

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

func TestAHistoryPastTheWindowIsAuditedBySamples(t *testing.T) {
	t.Parallel()
	r := runText(t, Options{Virtual: true}, longLived)
	wantVerdict(t, r, results.Pass)
	if c := checkNamed(r, results.HistoryIsKept); c.Verdict != results.Pass || !strings.Contains(c.Detail, " of 300,0") {
		t.Errorf("%s: %s", c.Verdict, c.Detail)
	}
	if !slices.ContainsFunc(r.Summary.Notes, func(note string) bool { return strings.Contains(note, "ten hours on five days") }) {
		t.Errorf("the notes are %q", r.Summary.Notes)
	}
}

func TestAHistoryThatWasWrittenByKeyIsUsedAgainAndAudited(t *testing.T) {
	t.Parallel()
	const scenario = "{duration: 1s, age: 42s, population: {devices: 4, history: 250}, writers: {share: 100%, rate: 1/s}, commits: {rate: 0/s, history: 3}}"
	var lost atomic.Bool
	opts := servesFounded(t, func(s relay.Store) relay.Store {
		return damaged{s, deleted, func(_ wire.ID, seq uint64) bool { return lost.Load() && seq == 150 }}
	})
	var said string
	opts.Warn = func(text string) { said += text }
	for _, says := range []string{"lacks 300 envelopes and 3 commits", "holds this history already"} {
		said = ""
		r := runText(t, opts, scenario)
		wantVerdict(t, r, results.Pass)
		detail := checkNamed(r, results.HistoryIsKept).Detail
		if !strings.Contains(said, says) || !strings.Contains(said, StaysWithKey) || !strings.HasPrefix(detail, "300 earlier envelopes were found") {
			t.Errorf("it said %q, and found: %s", said, detail)
		}
	}
	lost.Store(true)
	if r := runText(t, opts, scenario); !slices.Contains(failures(r), results.HistoryIsKept) {
		t.Errorf("a relay that lost a row between two runs ends as %s: %v", r.Summary.Verdict, r.Summary.Reasons)
	}
}

func TestTheRealRelayServesAnAgeAndWritesAfterIt(t *testing.T) {
	r := runText(t, Options{Target: Target{RelayBin: realRelay(t)}},
		"{duration: 5s, age: 2d, retention: 1d, population: {devices: 2}, writers: {share: 50%, rate: 0.5/s}, attestations: {}, commits: {rate: 1/h}}")
	for _, name := range []results.CheckName{results.HistoryIsKept, results.NoSilentLoss} {
		if c := checkNamed(r, name); c.Verdict != results.Pass {
			t.Errorf("%s is %s: %s", name, c.Verdict, c.Detail)
		}
	}
}
