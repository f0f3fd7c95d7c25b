package sim

import (
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// asSteady is the start of a scenario that requires what steady does, and so names no check for calls.
	asSteady        = "{require: [no-silent-loss, presence-is-authentic, beats-reach-healthy-readers], "
	steadyWithCalls = asSteady + "duration: 20s, population: {devices: 50}, calls: {at_once: 2}}"
	// busyWorkspace gives each reader 82 beats a second, as 1,640 devices do that beat every 20 s.
	busyWorkspace = asSteady + "duration: 10s, population: {devices: 165, one_workspace: yes}, beats: {every: 2s}}"
	longerSmoke   = asSteady + "duration: 14s, population: {devices: 100, workspace_size: 10, groups: 2}, " +
		"beats: {every: 2s, ttl: 6s}, writers: {share: 30%, rate: 1/s}}"
)

// brokenForTheLedger are hubs that leave a debt unpaid, or pay it late, while giving no other sign of a fault.
var brokenForTheLedger = []brokenHub{
	{"each workspace's first device gets no push", results.NoSilentLoss, asSteady + "population: {devices: 100}}", starvesFirstDevices},
	{"no beat is carried in any channel", results.BeatsReachReaders, "company", carriesRootBeatsAlone},
	{"other workspaces' beats are shed while a reader stalls", results.BeatsReachReaders, "mixed", withProfile(func(p *profile) {
		var stalled *relay.Conn
		p.beat = func(s *relay.Subscriber, frame []byte) {
			if s.Conn.Queued() > 100 {
				stalled = s.Conn
			}
			if stalled == nil || stalled.Queued() == 0 || stalled.Workspace() == s.Conn.Workspace() {
				p.Reference.OfferBeat(s, frame)
			}
		}
	})},
	{"newcomers are hung up on during their backfill", results.ConnectionsStayUp, "company", onOutput(func() output {
		seen, spared := map[wire.ID]bool{}, every(5)
		return func(c *relay.Conn, f wire.Frame) wire.Frame {
			if ack, ok := f.(wire.SubAck); ok && ack.Head > 1 && !seen[c.Key()] {
				if seen[c.Key()] = true; !spared() {
					c.End()
				}
			}
			return f
		}
	})},
	{"idle readers that get 82 beats a second are downgraded", results.SheddingNoDowngrade, busyWorkspace, downgradesAmongBeats},
	{"offers are never forwarded", results.MediaStaysInCall, steadyWithCalls, onFrame(1, func(_ *relay.Conn, f wire.Call) wire.Frame {
		if f.Kind == wire.Offer {
			return nil
		}
		return f
	})},
	{"media is flushed every 3 s", results.CheckName("service-is-timely"), steadyWithCalls, flushesMedia},
	{"the same writers are refused for ever", results.CheckName("service-is-timely"), "smoke",
		onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
			_, send := f.(wire.Send)
			return !send || c.Workspace()%5 != 0 || refused(c, wire.Backpressure)
		})},
	{"2% of valid envelopes are rejected", results.NoSilentLoss, "smoke", func(cfg *virtual.Config) {
		reject := every(50)
		onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
			_, send := f.(wire.Send)
			return !send || !reject() || refused(c, wire.HashMismatch)
		})(cfg)
	}},
	{"the relay is frozen for 9 of 14 s", results.CheckName("service-is-timely"), longerSmoke, func(cfg *virtual.Config) {
		cfg.Start = func(h *relay.Hub) relay.Rules {
			return &silentSpell{&tampered{Hub: h}, 4 * time.Second, 13 * time.Second}
		}
	}},
}

// starvesFirstDevices fans no envelope out to the first connection of each workspace, and serves all that it asks for.
func starvesFirstDevices(cfg *virtual.Config) {
	first := map[int]*relay.Conn{}
	onInput(func(_ *tampered, c *relay.Conn, _ wire.Frame) bool {
		if first[c.Workspace()] == nil {
			first[c.Workspace()] = c
		}
		return true
	})(cfg)
	withProfile(func(p *profile) {
		p.envelope = func(s *relay.Subscriber, frame []byte) {
			if s.Conn != first[s.Conn.Workspace()] {
				p.Reference.OfferEnvelope(s, frame)
			}
		}
	})(cfg)
}

// carriesRootBeatsAlone takes the root group to be the first that any device subscribes to.
func carriesRootBeatsAlone(cfg *virtual.Config) {
	isRoot := firstOf[wire.ID]()
	onInput(func(_ *tampered, _ *relay.Conn, f wire.Frame) bool {
		if sub, ok := f.(wire.Sub); ok {
			isRoot(sub.Group)
		}
		live, isBeat := f.(wire.Live)
		return !isBeat || isRoot(live.Group)
	})(cfg)
}

// downgradesAmongBeats waits until beats have been flowing for a while, and then sends some notices in place of envelopes.
func downgradesAmongBeats(cfg *virtual.Config) {
	beats, shirk := map[*relay.Conn]int{}, every(200)
	withProfile(func(p *profile) {
		p.beat = func(s *relay.Subscriber, frame []byte) {
			beats[s.Conn]++
			p.Reference.OfferBeat(s, frame)
		}
		p.envelope = func(s *relay.Subscriber, frame []byte) {
			if beats[s.Conn] < 200 || !shirk() {
				p.Reference.OfferEnvelope(s, frame)
				return
			}
			s.Downgrade()
			s.Tell(200, 8<<20)
		}
	})(cfg)
}

// flushesMedia loses no media, since it lets a flush go past the bounds of the queue.
func flushesMedia(cfg *virtual.Config) {
	const period = 3 * time.Second
	var t *tampered
	cfg.Start = func(h *relay.Hub) relay.Rules {
		t = &tampered{Hub: h}
		return t
	}
	withProfile(func(p *profile) {
		p.media = func(c *relay.Conn, frame []byte) {
			t.after(period-t.elapsed()%period, func() { c.Offer(frame, 1<<20, 1<<30) })
		}
	})(cfg)
}

// silentSpell sends nothing between two times, and then all that has waited. To a device that is a frozen relay.
type silentSpell struct {
	*tampered
	from, to time.Duration
}

func (s *silentSpell) silent() bool { return s.elapsed() >= s.from && s.elapsed() < s.to }

func (s *silentSpell) Open(wake func()) *relay.Conn {
	return s.Hub.Open(func() {
		if s.silent() {
			s.after(s.to-s.elapsed(), wake)
		} else {
			wake()
		}
	})
}

func TestAnAllowedFailureDoesNotCoverHarmToHealthyReaders(t *testing.T) {
	dropsEveryFifth := withProfile(func(p *profile) {
		p.commit = func(s *relay.Subscriber, frame []byte) bool {
			commit, _ := wire.ViewHandshake(frame)
			return commit.Seq%5 == 4 || p.Reference.OfferCommit(s, frame)
		}
	})
	overrides := []string{"commits.rate=1/s", "allow_fail=handshakes-arrive-in-order"}
	wantVerdict(t, runNamed(t, "smoke", Options{Virtual: true}, overrides...), results.Pass)
	r := runNamed(t, "smoke", Options{Virtual: true, tamper: dropsEveryFifth}, overrides...)
	wantVerdict(t, r, results.Fail)
	if c := checkNamed(r, results.HandshakesInOrder); c.Verdict != results.Fail || len(c.Witnesses) == 0 {
		t.Errorf("%s is %s (%s); what failed is %v", c.Name, c.Verdict, c.Detail, failures(r))
	}
}
