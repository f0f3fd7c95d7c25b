package sim

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/hub/store"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// brokenHub is the reference hub with one rule broken on purpose.
type brokenHub struct {
	name   string
	caught results.CheckName
	// scenario is what must catch it, as runNamed takes it.
	scenario string
	tamper   func(*virtual.Config)
}

var brokenHubs = slices.Concat(brokenForTheLedger, brokenForBeatsAndEnvelopes, brokenForOtherTraffic, brokenAsReleasesWere, brokenInStorage, brokenInAnswers, brokenForFiles, brokenForClaims, brokenAtTheDoor, brokenInRefusing, brokenOnArrival,
	brokenInRestoring, brokenInCompaction)

var brokenForBeatsAndEnvelopes = []brokenHub{
	{"an ack precedes the write", results.NoSilentLoss, "crash", ackBeforeWrite},
	{"an envelope is dropped in fan-out", results.NoSilentLoss, core, withProfile(func(p *profile) {
		skip := every(50)
		p.envelope = func(s *relay.Subscriber, frame []byte) {
			if !skip() {
				p.Reference.OfferEnvelope(s, frame)
			}
		}
	})},
	{"an envelope is altered", results.NoSilentLoss, core, onOutput(func() output {
		alter := every(500)
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			if push, ok := f.(wire.Push); ok && alter() {
				push.Envelope[len(push.Envelope)-1] ^= 1
			}
			return f
		}
	})},
	{"an ack names another seq", results.NoSilentLoss, core, onOutput(func() output {
		alter := every(100)
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			if ack, ok := f.(wire.SendAck); ok && alter() {
				ack.Seq += 1000
				return ack
			}
			return f
		}
	})},
	{"reconciliation agrees to anything", results.NoSilentLoss, "smoke", onOutput(func() output {
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			if recon, ok := f.(wire.Recon); ok {
				return wire.Recon{Group: recon.Group, Payload: wire.EncodeRanges([]wire.Range{{Upper: wire.EndOfLog}})}
			}
			return f
		}
	})},
	{"old envelopes vanish from the store", results.NoSilentLoss, core, func(cfg *virtual.Config) { cfg.Hub.Store = forgetful{cfg.Hub.Store} }},

	{"every RECON is answered with an empty list", results.NoSilentLoss, "smoke", onOutput(func() output {
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			if recon, ok := f.(wire.Recon); ok {
				return wire.Recon{Group: recon.Group, Payload: wire.EncodeRanges([]wire.Range{{Upper: wire.EndOfLog, Mode: wire.Listed}})}
			}
			return f
		}
	})},
	{"the store has hashes and no bodies", results.NoSilentLoss, "smoke", func(cfg *virtual.Config) {
		cfg.Hub.Store = hollow{cfg.Hub.Store, func(uint64) bool { return true }}
	}},
	{"one old body is gone", results.NoSilentLoss, core, func(cfg *virtual.Config) {
		cfg.Hub.Store = hollow{cfg.Hub.Store, func(seq uint64) bool { return seq == 1500 }}
	}},
	{"a stored body rots", results.NoSilentLoss, "smoke", func(cfg *virtual.Config) { cfg.Hub.Store = rotting{cfg.Hub.Store} }},

	{"healthy readers are downgraded rather than served", results.SheddingNoDowngrade, "smoke", withProfile(func(p *profile) {
		shirk := every(500)
		p.envelope = func(s *relay.Subscriber, frame []byte) {
			if !shirk() {
				p.Reference.OfferEnvelope(s, frame)
				return
			}
			s.Downgrade()
			s.Tell(200, 8<<20)
		}
	})},
	{"a shed beat downgrades", results.SheddingNoDowngrade, "slow-consumers", withProfile(func(p *profile) {
		p.beat = func(s *relay.Subscriber, frame []byte) {
			if !s.Deliver(frame, 240, 8<<20) {
				s.Downgrade()
			}
		}
	})},
	{"a notice comes for no reason", results.SheddingNoDowngrade, core, withProfile(func(p *profile) {
		spurious := every(5000)
		p.beat = func(s *relay.Subscriber, frame []byte) {
			p.Reference.OfferBeat(s, frame)
			if spurious() && s.Conn.Queued() < 10 {
				s.Downgrade()
			}
		}
	})},

	{"beats and envelopes share one budget", results.NoStarvation, core, sharedBudget},
	{"acks wait behind beats", results.NoStarvation, core, acksWaitForBeats},

	{"a notice is never sent", results.DowngradeIsTold, core, onOutput(func() output {
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			if ack, ok := f.(wire.SubAck); ok && ack.Head == 0 {
				return nil
			}
			return f
		}
	})},
	{"a notice follows the next frame", results.DowngradeIsTold, core, withProfile(func(p *profile) {
		p.lazy = true
		p.envelope = func(s *relay.Subscriber, frame []byte) {
			if !s.Deliver(frame, 240, 7<<20) {
				s.Downgrade()
			}
			s.Tell(200, 8<<20)
		}
	})},

	{"a beat crosses groups", results.PresenceIsAuthentic, core, onInput(func(t *tampered, c *relay.Conn, f wire.Frame) bool {
		if _, ok := f.(wire.Live); ok && t.conns[0].Workspace() != c.Workspace() && t.conns[0].Queued() == 0 {
			t.conns[0].Reply(f)
		}
		return true
	})},
	{"a beat is echoed", results.PresenceIsAuthentic, core, onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
		if live, ok := f.(wire.Live); ok && len(live.CT) < 1000 {
			c.Reply(f)
		}
		return true
	})},
	{"a beat is delivered twice", results.PresenceIsAuthentic, core, withProfile(func(p *profile) {
		twice := every(100)
		p.beat = func(s *relay.Subscriber, frame []byte) {
			p.Reference.OfferBeat(s, frame)
			if twice() {
				p.Reference.OfferBeat(s, frame)
			}
		}
	})},
	{"one beat in a hundred is dropped", results.BeatsReachReaders, core, withProfile(func(p *profile) {
		skip := every(100)
		p.beat = func(s *relay.Subscriber, frame []byte) {
			if !skip() {
				p.Reference.OfferBeat(s, frame)
			}
		}
	})},
	{"one reader in 2,000 never gets a beat", results.BeatsReachReaders, "steady", withProfile(func(p *profile) {
		unlucky := firstOf[*relay.Conn]()
		p.beat = func(s *relay.Subscriber, frame []byte) {
			if !unlucky(s.Conn) {
				p.Reference.OfferBeat(s, frame)
			}
		}
	})},
	{"one sender in 2,000 is never heard", results.BeatsReachReaders, "steady", func(cfg *virtual.Config) {
		unlucky := firstOf[*relay.Conn]()
		onBeat(func(_ *tampered, c *relay.Conn, _ wire.Live) bool { return !unlucky(c) })(cfg)
	}},
	{"one reader never hears one colleague", results.BeatsReachReaders, "steady", withProfile(func(p *profile) {
		unlucky := firstOf[string]()
		p.beat = func(s *relay.Subscriber, frame []byte) {
			live, _ := wire.ViewLive(frame)
			if label, _ := presence.ReadLabel(live.CT); !unlucky(fmt.Sprint(s.Conn.Key(), label.Member)) {
				p.Reference.OfferBeat(s, frame)
			}
		}
	})},
	{"the database is gone from second 4 until after the load", results.BeatsReachReaders, "smoke",
		onInput(func(t *tampered, c *relay.Conn, _ wire.Frame) bool {
			gone := t.elapsed() > 4*time.Second && t.elapsed() < 14*time.Second
			if gone {
				c.Refuse(wire.Backpressure)
			}
			return !gone
		})},
	{"beats are refused for a budget that was not spent", results.BeatsReachReaders, "smoke", func(cfg *virtual.Config) {
		refuse := every(3)
		onBeat(func(_ *tampered, c *relay.Conn, _ wire.Live) bool {
			return !refuse() || refused(c, relay.OverBudget(1))
		})(cfg)
	}},
	{"beats are dropped while other devices have a slow link", results.BeatsReachReaders, "{duration: 20s, beats: {every: 2s}, " +
		"events: [{at: 3s, for: 17s, do: latency, delay: 50ms}]}",
		onBeat(func(t *tampered, _ *relay.Conn, _ wire.Live) bool { return t.elapsed() < 15*time.Second })},
	{"every beat is dropped under a long burst", results.BeatsReachReaders,
		"{duration: 30s, beats: {every: 2s}, events: [{at: 3s, for: 27s, do: typing-burst}]}",
		onBeat(func(t *tampered, _ *relay.Conn, _ wire.Live) bool { return t.elapsed() < 5*time.Second })},
	{"devices are not let back in", results.ServiceIsTimely, "{duration: 90s, events: [{at: 5s, do: drop, devices: 10%}]}",
		func(cfg *virtual.Config) {
			cfg.Start = func(h *relay.Hub) relay.Rules {
				return &tampered{Hub: h, greeting: func(t *tampered, _ *wire.Connect) bool { return t.elapsed() < 3*time.Second }}
			}
		}},

	{"a healthy device is hung up on", results.ConnectionsStayUp, "", hangsUpOnce},
	{"a device on a slow link is hung up on", results.ConnectionsStayUp,
		"{duration: 9s, beats: {every: 2s}, events: [{at: 0s, for: 6s, do: latency, delay: 50ms, devices: 100%}]}", hangsUpOnce},
	{"a proxy cuts the probe of the limits off", results.LimitsHold, probing("probe-limits"), cutsOffTheLimitsProbe},

	{"beats 21 to 60 are dropped in silence", results.LimitsHold, probing("probe-limits"), withBudget(func(nth int) bool { return nth <= 20 })},
	{"a beat is refused and forwarded too", results.LimitsHold, probing("probe-limits"), withBudget(func(int) bool { return true })},
	{"beats may fill the whole queue", results.NoDisplacement, "crowd-out", withProfile(func(p *profile) {
		p.beat = func(s *relay.Subscriber, frame []byte) { s.Deliver(frame, 240, 7<<20) }
	})},
	{"a refusal hangs up", results.RefusalKeepsOpen, refusing, onOutput(func() output {
		return func(c *relay.Conn, f wire.Frame) wire.Frame {
			if _, ok := f.(wire.Error); ok {
				c.End()
			}
			return f
		}
	})},

	{"a beat takes a seq", results.BeatsLeaveNoTrace, core, beatsTakeSeqs},
	{"a beat takes a seq, and the head hides it", results.BeatsLeaveNoTrace, core, beatsLeaveGaps},
	{"the last beat comes back on SUB", results.BeatsLeaveNoTrace, core, func(cfg *virtual.Config) {
		last := map[wire.ID]wire.Live{}
		onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
			if live, ok := f.(wire.Live); ok {
				last[live.Group] = live
			} else if sub, ok := f.(wire.Sub); ok && last[sub.Group].CT != nil {
				c.Reply(last[sub.Group])
			}
			return true
		})(cfg)
	}},

	{"one slow reader stalls the fan-out", results.SlowIsIsolated, core, slowReaderStallsAll},
	{"the budget is 30", results.LimitsHold, probing("probe-limits"), withProfile(func(p *profile) { p.budget = 30 })},
	{"a refusal states the wrong budget", results.LimitsHold, probing("probe-limits"), onOutput(func() output {
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			if e, ok := f.(wire.Error); ok && e.Limit() == wire.PublishedBeatBudget {
				return e.Stating(wire.PublishedBeatBudget - 1)
			}
			return f
		}
	})},

	{"version 1 gets beats", results.UnavailableIsApart, core, speaking(func(*wire.Connect) uint16 { return wire.MaxVersion })},
	{"a beat is forwarded, and refused as if presence were off", results.UnavailableIsApart, "smoke",
		onBeat(func(_ *tampered, c *relay.Conn, _ wire.Live) bool { return !refused(c, wire.Unsupported) })},
	{"presence off drops beats in silence", results.UnavailableIsApart, "presence-off", onOutput(func() output {
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			if e, ok := f.(wire.Error); ok && e.Is(wire.Unsupported) {
				return nil
			}
			return f
		}
	})},
}

func hangsUpOnce(cfg *virtual.Config) {
	done := false
	onBeat(func(t *tampered, c *relay.Conn, _ wire.Live) bool {
		if !done && t.elapsed() > 4*time.Second {
			done = true
			c.End()
		}
		return true
	})(cfg)
}

// cutsOffTheLimitsProbe closes the first connection to send a beat of the largest size, half a minute later.
func cutsOffTheLimitsProbe(cfg *virtual.Config) {
	onBeat(func(t *tampered, c *relay.Conn, f wire.Live) bool {
		if len(f.CT) > wire.MaxBeat {
			t.after(30*time.Second, c.End)
		}
		return true
	})(cfg)
}

// withBudget refuses a connection's beats past 60 in a minute, and lets forward say which of them, refused or not, are fanned out.
func withBudget(forward func(nth int) bool) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		type window struct {
			opened time.Duration
			used   int
		}
		windows := map[*relay.Conn]window{}
		unlimited(cfg)
		onBeat(func(t *tampered, c *relay.Conn, f wire.Live) bool {
			w := windows[c]
			if w.used == 0 || t.elapsed()-w.opened >= time.Minute {
				w = window{opened: t.elapsed()}
			}
			if len(f.CT) > wire.MaxBeat {
				return true
			}
			w.used++
			windows[c] = w
			if w.used > wire.PublishedBeatBudget {
				c.Refuse(relay.OverBudget(wire.PublishedBeatBudget))
			}
			return forward(w.used)
		})(cfg)
	}
}

// hollow lists envelopes that it cannot serve.
type hollow struct {
	relay.Store
	gone func(seq uint64) bool
}

func (h hollow) Frame(group wire.ID, seq uint64) []byte {
	if h.gone(seq) {
		return nil
	}
	return h.Store.Frame(group, seq)
}

// rotting serves each group's third envelope with one bit changed.
type rotting struct{ relay.Store }

func (r rotting) Frame(group wire.ID, seq uint64) []byte {
	frame := bytes.Clone(r.Store.Frame(group, seq))
	if seq == 3 && frame != nil {
		frame[len(frame)-1] ^= 1
	}
	return frame
}

func sharedBudget(cfg *virtual.Config) {
	spent := map[*relay.Conn]int{}
	onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
		if _, ok := f.(wire.Live); ok {
			spent[c]++
		}
		if _, ok := f.(wire.Send); ok && spent[c] > wire.PublishedBeatBudget {
			spent[c] = 0
			c.Refuse(wire.RateLimited.After(1).Stating(wire.PublishedBeatBudget))
			return false
		}
		return true
	})(cfg)
}

// acksWaitForBeats holds acks back for as long as small beats come in faster than 100 a second.
func acksWaitForBeats(cfg *virtual.Config) {
	type held struct {
		conn *relay.Conn
		ack  wire.Frame
	}
	var waiting []held
	var second int64
	beats, released := 0, map[wire.ID]bool{}
	cfg.Start = func(h *relay.Hub) relay.Rules {
		t := &tampered{Hub: h}
		t.in = func(t *tampered, _ *relay.Conn, f wire.Frame) bool {
			if t.now.Unix() != second {
				second, beats = t.now.Unix(), 0
				for _, w := range waiting {
					w.conn.Reply(w.ack)
				}
				waiting = nil
			}
			if live, ok := f.(wire.Live); ok && len(live.CT) < 1000 {
				beats++
			}
			return true
		}
		t.out = func(c *relay.Conn, f wire.Frame) wire.Frame {
			if ack, ok := f.(wire.SendAck); ok && beats > 100 && !released[ack.Hash] {
				waiting, released[ack.Hash] = append(waiting, held{c, f}), true
				return nil
			}
			return f
		}
		return t
	}
}

// slowReaderStallsAll holds back a group's envelopes from everyone while one subscriber's queue is long.
func slowReaderStallsAll(cfg *virtual.Config) {
	slow := map[int]*relay.Conn{} // by workspace
	held := map[*relay.Subscriber][][]byte{}
	withProfile(func(p *profile) {
		p.envelope = func(s *relay.Subscriber, frame []byte) {
			workspace := s.Conn.Workspace()
			if s.Conn.Queued() > 200 {
				slow[workspace] = s.Conn
			}
			if c := slow[workspace]; c != nil && c != s.Conn && c.Queued() > 0 {
				held[s] = append(held[s], frame)
				return
			}
			for _, f := range append(held[s], frame) {
				s.Deliver(f, 1<<20, 1<<30)
			}
			delete(held, s)
		}
	})(cfg)
}

// forgetful has lost each group's first envelope.
type forgetful struct{ relay.Store }

func (f forgetful) Items(group wire.ID, lower, upper uint64) wire.Items {
	if f.Head(group) > 10 {
		lower = max(lower, 2)
	}
	return f.Store.Items(group, lower, upper)
}

// counting numbers beats as well as envelopes.
type counting struct {
	relay.Store
	beats map[wire.ID]uint64
}

func (c counting) Head(group wire.ID) uint64 { return c.Store.Head(group) + c.beats[group] }

func beatsTakeSeqs(cfg *virtual.Config) {
	store := counting{cfg.Hub.Store, map[wire.ID]uint64{}}
	cfg.Hub.Store = store
	onInput(func(_ *tampered, _ *relay.Conn, f wire.Frame) bool {
		if live, ok := f.(wire.Live); ok {
			store.beats[live.Group]++
		}
		return true
	})(cfg)
}

// beatsLeaveGaps skips a seq for each beat since the group's last envelope.
func beatsLeaveGaps(cfg *virtual.Config) {
	var mu sync.Mutex // a server appends to its store outside the lock of its rules
	beats := map[wire.ID]uint64{}
	withGaps(func(group wire.ID) (gap uint64) {
		mu.Lock()
		defer mu.Unlock()
		gap, beats[group] = beats[group], 0
		return gap
	})(cfg)
	onBeat(func(_ *tampered, _ *relay.Conn, f wire.Live) bool {
		mu.Lock()
		defer mu.Unlock()
		beats[f.Group]++
		return true
	})(cfg)
}

// writeBehind answers from a cache, and a restart keeps all but the newest writes.
type writeBehind struct {
	relay.Store
	written []wire.Envelope
}

func (w *writeBehind) Append(writes []*relay.Write) error {
	for _, write := range writes {
		w.written = append(w.written, write.Envelope)
	}
	return w.Store.Append(writes)
}

func ackBeforeWrite(cfg *virtual.Config) {
	cache := &writeBehind{}
	cfg.Hub.Store = cache
	cfg.Start = func(h *relay.Hub) relay.Rules {
		kept := cache.written[:max(0, len(cache.written)-5)]
		cache.Store, cache.written = store.NewMemory(), nil
		for _, e := range kept {
			_ = cache.Append([]*relay.Write{{Envelope: e}}) // memory takes everything
		}
		return h
	}
}
