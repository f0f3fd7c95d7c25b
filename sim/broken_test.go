package sim

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/relay"
	"wealdsim/sim/internal/store"
	"wealdsim/sim/internal/virtual"
	"wealdsim/sim/internal/wire"
)

// brokenHub is the reference hub with one rule broken on purpose.
type brokenHub struct {
	name   string
	caught results.CheckName
	// scenario is the built-in one that must catch it, or "" for conform.
	scenario string
	tamper   func(*virtual.Config)
}

var brokenHubs = []brokenHub{
	{"an ack precedes the write", results.NoSilentLoss, "crash", ackBeforeWrite},
	{"an envelope is dropped in fan-out", results.NoSilentLoss, "", withProfile(func(p *profile) {
		skip := every(50)
		p.envelope = func(s *relay.Subscriber, frame []byte) {
			if !skip() {
				p.Reference.OfferEnvelope(s, frame)
			}
		}
	})},
	{"an envelope is altered", results.NoSilentLoss, "", onOutput(func() output {
		alter := every(500)
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			if push, ok := f.(wire.Push); ok && alter() {
				push.Envelope[len(push.Envelope)-1] ^= 1
			}
			return f
		}
	})},
	{"an ack names another seq", results.NoSilentLoss, "", onOutput(func() output {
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
	{"old envelopes vanish from the store", results.NoSilentLoss, "", func(cfg *virtual.Config) { cfg.Hub.Store = forgetful{cfg.Hub.Store} }},

	{"a shed beat downgrades", results.SheddingNoDowngrade, "", withProfile(func(p *profile) {
		p.beat = func(s *relay.Subscriber, frame []byte) {
			if !s.Deliver(frame, 240, 8<<20) {
				s.Downgrade()
			}
		}
	})},
	{"a notice comes for no reason", results.SheddingNoDowngrade, "", withProfile(func(p *profile) {
		spurious := every(5000)
		p.beat = func(s *relay.Subscriber, frame []byte) {
			if p.Reference.OfferBeat(s, frame); spurious() && s.Conn.Queued() < 10 {
				s.Downgrade()
			}
		}
	})},

	{"beats and envelopes share one budget", results.NoStarvation, "", sharedBudget},
	{"acks wait behind beats", results.NoStarvation, "", acksWaitForBeats},

	{"a notice is never sent", results.DowngradeIsTold, "", onOutput(func() output {
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			if ack, ok := f.(wire.SubAck); ok && ack.Head == 0 {
				return nil
			}
			return f
		}
	})},
	{"a notice follows the next frame", results.DowngradeIsTold, "", withProfile(func(p *profile) {
		p.lazy = true
		p.envelope = func(s *relay.Subscriber, frame []byte) {
			if !s.Deliver(frame, 240, 7<<20) {
				s.Downgrade()
			}
			s.Tell(200, 8<<20)
		}
	})},

	{"a beat crosses groups", results.PresenceIsAuthentic, "", onInput(func(t *tampered, c *relay.Conn, f wire.Frame) bool {
		if _, ok := f.(wire.Live); ok && t.conns[0].Workspace() != c.Workspace() && t.conns[0].Queued() == 0 {
			t.conns[0].Reply(f)
		}
		return true
	})},
	{"a beat is echoed", results.PresenceIsAuthentic, "", onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
		if live, ok := f.(wire.Live); ok && len(live.CT) < 1000 {
			c.Reply(f)
		}
		return true
	})},
	{"a beat is delivered twice", results.PresenceIsAuthentic, "", withProfile(func(p *profile) {
		twice := every(100)
		p.beat = func(s *relay.Subscriber, frame []byte) {
			if p.Reference.OfferBeat(s, frame); twice() {
				p.Reference.OfferBeat(s, frame)
			}
		}
	})},
	{"one beat in a hundred is dropped", results.BeatsReachReaders, "", withProfile(func(p *profile) {
		skip := every(100)
		p.beat = func(s *relay.Subscriber, frame []byte) {
			if !skip() {
				p.Reference.OfferBeat(s, frame)
			}
		}
	})},
	{"beats may fill the whole queue", results.NoDisplacement, "", withProfile(func(p *profile) {
		p.beat = func(s *relay.Subscriber, frame []byte) { s.Deliver(frame, 240, 7<<20) }
	})},
	{"a refusal hangs up", results.RefusalKeepsOpen, "", onOutput(func() output {
		return func(c *relay.Conn, f wire.Frame) wire.Frame {
			if _, ok := f.(wire.Error); ok {
				c.End()
			}
			return f
		}
	})},

	{"a beat takes a seq", results.BeatsLeaveNoTrace, "", beatsTakeSeqs},
	{"the last beat comes back on SUB", results.BeatsLeaveNoTrace, "", func(cfg *virtual.Config) {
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

	{"one slow reader stalls the fan-out", results.SlowIsIsolated, "", slowReaderStallsAll},
	{"the budget is 30", results.LimitsHold, "", withProfile(func(p *profile) { p.budget = 30 })},
	{"a refusal states the wrong budget", results.LimitsHold, "", onOutput(func() output {
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			if e, ok := f.(wire.Error); ok && e.Limit() == wire.PublishedBeatBudget {
				return e.Stating(wire.PublishedBeatBudget - 1)
			}
			return f
		}
	})},

	{"version 1 gets beats", results.UnavailableIsApart, "", func(cfg *virtual.Config) {
		cfg.Start = func(h *relay.Hub) relay.Rules { return &upgrading{h} }
	}},
	{"presence off drops beats in silence", results.UnavailableIsApart, "presence-off", onOutput(func() output {
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			if e, ok := f.(wire.Error); ok && e.Is(wire.Unsupported) {
				return nil
			}
			return f
		}
	})},
}

// every returns a function that is true on each nth call.
func every(n int) func() bool {
	calls := 0
	return func() bool { calls++; return calls%n == 0 }
}

// profile is the reference profile with parts replaced.
type profile struct {
	relay.Reference
	beat, envelope func(*relay.Subscriber, []byte)
	budget         int
	lazy           bool // sends no notice when room is made
}

func withProfile(change func(*profile)) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		p := &profile{budget: wire.PublishedBeatBudget}
		p.beat, p.envelope = p.Reference.OfferBeat, p.Reference.OfferEnvelope
		change(p)
		cfg.Hub.Profile = p
	}
}

func (p *profile) BeatBudget() int                                 { return p.budget }
func (p *profile) OfferBeat(s *relay.Subscriber, frame []byte)     { p.beat(s, frame) }
func (p *profile) OfferEnvelope(s *relay.Subscriber, frame []byte) { p.envelope(s, frame) }

func (p *profile) Room(c *relay.Conn) {
	if !p.lazy {
		p.Reference.Room(c)
	}
}

// output sees a frame on its way out, and returns what is sent in its place, if anything.
type output func(*relay.Conn, wire.Frame) wire.Frame

// tampered stands between a hub and its connections.
type tampered struct {
	*relay.Hub
	// in sees a frame on its way in, and says whether the hub gets it.
	in    func(*tampered, *relay.Conn, wire.Frame) bool
	out   output
	conns []*relay.Conn
	now   time.Time
}

func onInput(in func(*tampered, *relay.Conn, wire.Frame) bool) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		cfg.Start = func(h *relay.Hub) relay.Rules { return &tampered{Hub: h, in: in} }
	}
}

func onOutput(out func() output) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		cfg.Start = func(h *relay.Hub) relay.Rules { return &tampered{Hub: h, out: out()} }
	}
}

func (t *tampered) Receive(c *relay.Conn, frame []byte, now time.Time) *relay.Write {
	t.now = now
	if t.in != nil && c.Admitted() {
		if len(t.conns) == 0 || t.conns[0].Ending() {
			t.conns = []*relay.Conn{c}
		}
		if f, err := wire.Decode(frame); err == nil && !t.in(t, c, f) {
			return nil
		}
	}
	return t.Hub.Receive(c, frame, now)
}

func (t *tampered) Next(c *relay.Conn) []byte {
	for {
		frame := t.Hub.Next(c)
		if _, isBeat := wire.ViewLive(frame); frame == nil || t.out == nil || isBeat {
			return frame
		}
		f, _ := wire.Decode(frame)
		if f = t.out(c, f); f != nil {
			return wire.Encode(f)
		}
	}
}

// upgrading takes every client for one that speaks presence.
type upgrading struct{ *relay.Hub }

func (u *upgrading) Receive(c *relay.Conn, frame []byte, now time.Time) *relay.Write {
	if !c.Admitted() {
		f, _ := wire.Decode(frame)
		if connect, ok := f.(wire.Connect); ok {
			connect.Version = wire.MaxVersion
			frame = wire.Encode(connect)
		}
	}
	return u.Hub.Receive(c, frame, now)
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
