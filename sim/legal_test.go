package sim

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// legalHubs keep every promise, each in another way than the reference hub does.
var legalHubs = map[string]func(*virtual.Config){
	"it tells no chain's position":               tellsNoPosition,
	"its storage fails now and then":             unsteadyStorage,
	"beats have a lane of their own, 4 s behind": lanes(4*time.Second, 0),
	"envelopes are 200 ms behind beats and acks": lanes(0, 200*time.Millisecond),
	"the budget is a token bucket":               tokenBucket(60),
	"the bucket holds only 40":                   tokenBucket(40),
	"the budget is a sliding minute":             slidingMinute,
	"seqs jump by 20 or more": func(cfg *virtual.Config) {
		random, jumps := rand.New(rand.NewPCG(1, 2)), map[wire.ID]int{}
		withGaps(func(group wire.ID) uint64 {
			jumps[group]++
			if jumps[group] > 2000 {
				return 0 // the hub measures the window of its reconciliation in seqs
			}
			return 19 + random.Uint64N(3)
		})(cfg)
	},
	"presence is unavailable for a moment after each start": onBeat(func(t *tampered, c *relay.Conn, _ wire.Live) bool {
		return t.elapsed() > time.Second/2 || refused(c, wire.Unsupported)
	}),
	"it speaks version 3, allows 900 beats and backfills 50 at a time": func(cfg *virtual.Config) {
		speaking(func(f *wire.Connect) uint16 { return min(f.Version, 3) })(cfg)
		withProfile(func(p *profile) { p.budget, p.backfill = 900, 50 })(cfg)
	},
	"media has a lane 30 ms behind, a commit always finds room, 32 calls fit, and a slot is freed 3 s late": func(cfg *virtual.Config) {
		var t *tampered
		cfg.Hub.MaxCalls = 32
		cfg.Start = func(h *relay.Hub) relay.Rules {
			t = &tampered{Hub: h, closes: func(t *tampered, c *relay.Conn) bool {
				t.after(3*time.Second, func() { h.Close(c) })
				return false
			}}
			return t
		}
		withProfile(func(p *profile) {
			p.commit = fitsWithin(1 << 20)
			p.media = func(c *relay.Conn, frame []byte) {
				t.after(30*time.Millisecond, func() { p.Reference.OfferMedia(c, frame) })
			}
		})(cfg)
	},
	"some envelopes are pushed twice": withProfile(func(p *profile) {
		twice := every(100)
		p.envelope = func(s *relay.Subscriber, frame []byte) {
			p.Reference.OfferEnvelope(s, frame)
			if twice() && s.Conn.Queued() < 10 {
				p.Reference.OfferEnvelope(s, frame)
			}
		}
	}),
}

// lanes holds back each fanned-out beat, or envelope, for a while, so that other frames overtake it.
func lanes(beats, envelopes time.Duration) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		var t *tampered
		cfg.Start = func(h *relay.Hub) relay.Rules {
			t = &tampered{Hub: h}
			return t
		}
		behind := func(wait time.Duration, offer func(*relay.Subscriber, []byte)) func(*relay.Subscriber, []byte) {
			if wait == 0 {
				return offer
			}
			return func(s *relay.Subscriber, frame []byte) { t.after(wait, func() { offer(s, frame) }) }
		}
		withProfile(func(p *profile) { p.beat, p.envelope = behind(beats, p.beat), behind(envelopes, p.envelope) })(cfg)
	}
}

// rationed replaces the hub's beat budget. allow is asked about each beat that the budget applies to.
func rationed(cfg *virtual.Config, allow func(c *relay.Conn, now time.Time) bool) {
	unlimited(cfg)
	off := cfg.Hub.PresenceOff
	onBeat(func(t *tampered, c *relay.Conn, f wire.Live) bool {
		return off || len(f.CT) > wire.MaxBeat || allow(c, t.now) || refused(c, relay.OverBudget(wire.PublishedBeatBudget))
	})(cfg)
}

// tokenBucket gains a token each second.
func tokenBucket(size time.Duration) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		emptyAt := map[*relay.Conn]time.Time{}
		rationed(cfg, func(c *relay.Conn, now time.Time) bool {
			tokens := min(now.Sub(emptyAt[c]), size*time.Second)
			if tokens >= time.Second {
				emptyAt[c] = now.Add(time.Second - tokens)
			}
			return tokens >= time.Second
		})
	}
}

func slidingMinute(cfg *virtual.Config) {
	passed := map[*relay.Conn][]time.Time{}
	rationed(cfg, func(c *relay.Conn, now time.Time) bool {
		passed[c] = slices.DeleteFunc(passed[c], func(at time.Time) bool { return now.Sub(at) >= time.Minute })
		if len(passed[c]) == wire.PublishedBeatBudget {
			return false
		}
		passed[c] = append(passed[c], now)
		return true
	})
}

func TestEachLegalHubPassesEveryScenario(t *testing.T) {
	t.Parallel()
	for hub, tamper := range legalHubs {
		t.Run(hub, func(t *testing.T) {
			t.Parallel()
			for _, name := range append(scenarios.Names(), "") {
				if name == "upkeep" && hub == "it tells no chain's position" {
					continue // After a restore the devices cannot know where its chains stand, which leaves the run inconclusive.
				}
				for _, shards := range shardCounts(hub + name) {
					wantVerdict(t, runNamed(t, name, Options{Virtual: true, tamper: sharded(shards, 0, narrowed(tamper))}, small(name, 50)...), results.Pass)
				}
			}
		})
	}
}

func TestWhatIsOddButAllowedStandsBesideTheVerdict(t *testing.T) {
	for hub, want := range map[string]string{
		"some envelopes are pushed twice":                                  "already had them: 27.",
		"it speaks version 3, allows 900 beats and backfills 50 at a time": "version 3 rather than 4: 100.",
	} {
		s := runNamed(t, "smoke", Options{Virtual: true, tamper: legalHubs[hub]}).Summary
		if len(s.Remarks) != 1 || !strings.Contains(s.Remarks[0], want) {
			t.Errorf("%s: the remarks are %q", hub, s.Remarks)
		}
	}
	if s := runNamed(t, "smoke", Options{Virtual: true}).Summary; len(s.Remarks)+len(s.Excused) > 0 || s.Excused == nil {
		t.Errorf("the reference hub draws the remarks %q and the excuses %v", s.Remarks, s.Excused)
	}
}

func TestEachLegalHubHoldsEveryCellOfTheTableOfRefusals(t *testing.T) {
	t.Parallel()
	for hub, tamper := range legalHubs {
		t.Run(hub, func(t *testing.T) {
			t.Parallel()
			wantVerdict(t, runText(t, Options{Virtual: true, totalsOnly: true, tamper: tamper}, refusing), results.Pass)
		})
	}
}
