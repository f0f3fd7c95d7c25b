package sim

import (
	"bytes"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	withCommits = "{duration: 20s, population: {devices: 20}, commits: {rate: 1/s, history: 5}}"
	withCalls   = "{duration: 20s, population: {devices: 50}, calls: {at_once: 2}}"
	oneCall     = "{duration: 12s, population: {devices: 4}, events: [{at: 0s, do: probe-calls}]}"
)

func probing(event string) string {
	return "{duration: 62s, population: {devices: 4}, events: [{at: 0s, do: " + event + "}]}"
}

// onFrame changes each nth frame of one type on its way out. change returns nil to drop it.
func onFrame[F wire.Frame](nth int, change func(*relay.Conn, F) wire.Frame) func(*virtual.Config) {
	return onOutput(func() output {
		due := every(nth)
		return func(c *relay.Conn, f wire.Frame) wire.Frame {
			if mine, ok := f.(F); ok && due() {
				return change(c, mine)
			}
			return f
		}
	})
}

func flipped(b []byte) []byte {
	b = bytes.Clone(b)
	b[len(b)-1] ^= 1
	return b
}

var brokenForOtherTraffic = []brokenHub{
	{"a commit is dropped in fan-out", results.HandshakesInOrder, withCommits, withProfile(func(p *profile) {
		skip := every(100)
		p.commit = func(s *relay.Subscriber, frame []byte) bool { return skip() || p.Reference.OfferCommit(s, frame) }
	})},
	{"one reader never gets the last commit", results.HandshakesInOrder, "{duration: 20s, commits: {rate: 3/min}}", withProfile(func(p *profile) {
		unlucky := firstOf[*relay.Conn]()
		p.commit = func(s *relay.Subscriber, frame []byte) bool {
			return unlucky(s.Conn) || p.Reference.OfferCommit(s, frame)
		}
	})},
	{"two commits change places", results.HandshakesInOrder, withCommits, withProfile(func(p *profile) {
		unlucky, held := firstOf[*relay.Conn](), [][]byte(nil)
		p.commit = func(s *relay.Subscriber, frame []byte) bool {
			if !unlucky(s.Conn) {
				return p.Reference.OfferCommit(s, frame)
			}
			held = append(held, frame)
			if len(held) == 2 {
				p.Reference.OfferCommit(s, held[1])
				p.Reference.OfferCommit(s, held[0])
				held = nil
			}
			return true
		}
	})},
	{"a commit is altered", results.HandshakesInOrder, withCommits, onFrame(200, func(_ *relay.Conn, f wire.Handshake) wire.Frame {
		f.Message = flipped(f.Message)
		return f
	})},
	{"the replay leaves out the newest commits", results.HandshakesInOrder, withCommits, onOutput(func() output {
		had := map[*relay.Conn]uint64{}
		return func(c *relay.Conn, f wire.Frame) wire.Frame {
			if commit, ok := f.(wire.Handshake); ok {
				if commit.Seq > 10 && commit.Seq <= had[c] {
					return nil
				}
				had[c] = max(had[c], commit.Seq)
			}
			return f
		}
	})},

	{"media may fill the whole queue", results.CallsNeverStarve, stallAmong("media", "receive-envelope"), withProfile(func(p *profile) {
		p.media = relay.Wealdrelay{}.OfferMedia
	})},
	{"media that does not fit ends the connection", results.CallsNeverStarve, stallAmong("media", "receive-beat"), withProfile(func(p *profile) {
		p.media = (*relay.Conn).ReplyWith
	})},
	{"envelopes wait while there is a call", results.CallsNeverStarve, oneCall, func(cfg *virtual.Config) {
		var t *tampered
		var spokeAt time.Time
		cfg.Start = func(h *relay.Hub) relay.Rules { t = &tampered{Hub: h}; return t }
		withProfile(func(p *profile) {
			p.media = func(c *relay.Conn, frame []byte) { spokeAt = t.now; p.Reference.OfferMedia(c, frame) }
			p.envelope = func(s *relay.Subscriber, frame []byte) {
				t.after(max(0, 300*time.Millisecond-t.now.Sub(spokeAt)), func() { p.Reference.OfferEnvelope(s, frame) })
			}
		})(cfg)
	}},

	{"media goes to the whole group", results.MediaStaysInCall, oneCall, leakMedia(func(subscribed, _ bool) bool { return subscribed })},
	{"a device that has left still hears the call", results.MediaStaysInCall, oneCall, leakMedia(func(_, left bool) bool { return left })},
	{"media from an outsider is forwarded", results.MediaStaysInCall, oneCall, func(cfg *virtual.Config) {
		var callers []*relay.Conn
		inside := map[*relay.Conn]bool{}
		onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
			if _, ok := f.(wire.Call); ok {
				callers, inside[c] = append(callers, c), true
			} else if _, ok := f.(wire.Media); ok && !inside[c] {
				callers[1].Reply(f)
			}
			return true
		})(cfg)
	}},
	{"media is altered", results.MediaStaysInCall, withCalls, onFrame(1000, func(_ *relay.Conn, f wire.Media) wire.Frame {
		f.CT = flipped(f.CT)
		return f
	})},
	{"one frame of media in twenty is dropped", results.MediaStaysInCall, withCalls,
		onFrame(20, func(*relay.Conn, wire.Media) wire.Frame { return nil })},
	{"one listener in many calls hears nothing", results.MediaStaysInCall, "{duration: 90s, calls: {at_once: 8, length: 3s}}",
		withProfile(func(p *profile) {
			unlucky := firstOf[string]()
			p.media = func(c *relay.Conn, frame []byte) {
				if f, _ := wire.ViewMedia(frame); !unlucky(c.Key().Short() + string(f.Call[:])) {
					p.Reference.OfferMedia(c, frame)
				}
			}
		})},
	{"a signal crosses workspaces", results.MediaStaysInCall, withCalls, onInput(func(t *tampered, c *relay.Conn, f wire.Frame) bool {
		if _, ok := f.(wire.Call); ok && t.conns[0].Workspace() != c.Workspace() {
			t.conns[0].Reply(f)
		}
		return true
	})},

	{"an oversize commit is dropped in silence", results.LimitsHold, probing("probe-limits, of: commits"),
		onFrame(1, func(_ *relay.Conn, e wire.Error) wire.Frame {
			if e.Is(wire.TooLarge) {
				return nil
			}
			return e
		})},
	{"the budget of signals is 60", results.LimitsHold, probing("probe-limits, of: signals"),
		onInput(func(t *tampered, c *relay.Conn, f wire.Frame) bool {
			signal, ok := f.(wire.Call)
			return !ok || len(signal.Body) > wire.MaxSignal || c.Spend(wire.Bye{}, 60, t.now) || refused(c, relay.OverBudget(wire.SignalBudget))
		})},
	{"a stream is allowed 40 frames a second", results.LimitsHold, probing("probe-limits, of: media"),
		onFrame(3, func(_ *relay.Conn, f wire.Media) wire.Frame { return nil })},
	{"media moves the head", results.BeatsLeaveNoTrace, probing("probe-trace, of: media"), func(cfg *virtual.Config) {
		store, groups := counting{cfg.Hub.Store, map[wire.ID]uint64{}}, map[wire.CallID]wire.ID{}
		cfg.Hub.Store = store
		onInput(func(_ *tampered, _ *relay.Conn, f wire.Frame) bool {
			if signal, ok := f.(wire.Call); ok {
				groups[signal.ID] = signal.Group
			} else if media, ok := f.(wire.Media); ok {
				store.beats[groups[media.Call]]++
			}
			return true
		})(cfg)
	}},
	{"the last signal comes back on SUB", results.BeatsLeaveNoTrace, probing("probe-trace, of: signals"), func(cfg *virtual.Config) {
		last := map[wire.ID]wire.Call{}
		onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
			if signal, ok := f.(wire.Call); ok {
				last[signal.Group] = signal
			} else if sub, ok := f.(wire.Sub); ok && last[sub.Group].Body != nil {
				c.Reply(last[sub.Group])
			}
			return true
		})(cfg)
	}},

	{"no slot ever comes back", results.SlotsComeBack, "slots", onClose(func(*tampered, *relay.Conn) bool { return false })},
	{"a connection that ends before AUTH keeps its slot", results.SlotsComeBack, "", onClose(func(_ *tampered, c *relay.Conn) bool { return c.Admitted() })},
	{"a call that is declined keeps its slot", results.SlotsComeBack, "slots", onInput(func(_ *tampered, _ *relay.Conn, f wire.Frame) bool {
		signal, ok := f.(wire.Call)
		return !ok || signal.Kind != wire.Decline
	})},
}

// leakMedia also sends media to the connections of the speaker's workspace that leaks picks.
func leakMedia(leaks func(subscribed, left bool) bool) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		var all []*relay.Conn
		subscribed, signalled, left := map[*relay.Conn]bool{}, map[*relay.Conn]bool{}, map[*relay.Conn]bool{}
		onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
			switch f := f.(type) {
			case wire.Sub:
				all, subscribed[c] = append(all, c), true
			case wire.Call:
				signalled[c], left[c] = true, !f.Kind.Joins()
			case wire.Media:
				for _, other := range all {
					if other != c && other.Workspace() == c.Workspace() && leaks(subscribed[other] && !signalled[other], left[other]) {
						other.Reply(f)
					}
				}
			}
			return true
		})(cfg)
	}
}
