package sim

import (
	"slices"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// swapsCommits hands each reader the group's commit 3 ahead of its commit 2.
var swapsCommits = withProfile(func(p *profile) {
	held := map[*relay.Subscriber][]byte{}
	p.commit = func(s *relay.Subscriber, frame []byte) bool {
		commit, _ := wire.ViewHandshake(frame)
		if commit.Seq == 2 {
			held[s] = slices.Clone(frame)
			return true
		}
		fits := p.Reference.OfferCommit(s, frame)
		return fits && (commit.Seq != 3 || held[s] == nil || p.Reference.OfferCommit(s, held[s]))
	}
})

func TestOnlyCommitsThatWereInTheRelayTogetherCountAsARace(t *testing.T) {
	t.Parallel()
	const few = "{duration: 12s, population: {devices: 6}, allow_fail: wealdrelay-0.1.27, "
	for scenario, want := range map[string]results.Verdict{
		few + "events: [{at: 1s, for: 1s, do: commit-burst, devices: 100%, rate: 1/s}, {at: 0s, for: 5s, do: latency, devices: 100%, delay: 1s}]}": results.Pass,
		few + "commits: {rate: 1/s}}": results.Fail,
	} {
		r := runText(t, Options{Virtual: true, tamper: swapsCommits}, scenario)
		if c := checkNamed(r, results.HandshakesInOrder); c.Verdict != results.Fail || r.Summary.Verdict != want {
			t.Errorf("%s: %s is %s, and the run %s: %v", scenario, c.Name, c.Verdict, r.Summary.Verdict, r.Summary.Reasons)
		}
	}
}

// neverPushing fans out no envelope that first reached the hub within that stretch of its life.
func neverPushing(from, to time.Duration) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		lost := map[wire.ID]bool{}
		onInput(func(t *tampered, _ *relay.Conn, f wire.Frame) bool {
			if send, is := f.(wire.Send); is {
				hash := must(wire.DecodeEnvelope(send.Envelope)).Hash
				if _, again := lost[hash]; !again {
					lost[hash] = t.elapsed() >= from && t.elapsed() < to
				}
			}
			return true
		})(cfg)
		withProfile(func(p *profile) {
			p.envelope = func(s *relay.Subscriber, frame []byte) {
				if e, _ := wire.ViewPush(frame); !lost[e.Hash] {
					p.Reference.OfferEnvelope(s, frame)
				}
			}
		})(cfg)
	}
}

func TestOnlyAnEnvelopeThatTheDatabasesCrashLeftInDoubtNeedNotBePushed(t *testing.T) {
	t.Parallel()
	const crash = "{duration: 12s, population: {devices: 4}, writers: {share: 100%, rate: 5/s}, events: [{at: 3s, for: 4s, do: restart-database}]}"
	// The hub's life begins a second before the load.
	r := runText(t, Options{Virtual: true, tamper: neverPushing(4100*time.Millisecond, 4400*time.Millisecond)}, crash)
	if wantVerdict(t, r, results.Pass); r.Summary.Counters[results.EnvelopesDelivered] >= 3*r.Summary.Counters[results.EnvelopesAcked] {
		t.Error("no envelope was left in doubt")
	}
	wantVerdict(t, runText(t, Options{Virtual: true, tamper: neverPushing(6*time.Second, 6300*time.Millisecond)}, crash), results.Fail)
}
