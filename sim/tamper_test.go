package sim

import (
	"maps"
	"slices"
	"time"

	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the means by which tests change the reference hub.

// every returns a function that is true on each nth call.
func every(n int) func() bool {
	calls := 0
	return func() bool { calls++; return calls%n == 0 }
}

// firstOf returns a function that is true of the first value that it is given, then and ever after.
func firstOf[T comparable]() func(T) bool {
	var first *T
	return func(v T) bool {
		if first == nil {
			first = &v
		}
		return v == *first
	}
}

// refused answers with an error, and returns false so that the hub does not get the frame.
func refused(c *relay.Conn, e wire.Error) bool {
	c.Refuse(e)
	return false
}

// narrowed gives a scenario whose probes stop reading small socket buffers, and floods that are just enough to fill
// them and the queue. Every stall is still made, for a fraction of the bytes.
func narrowed(tamper func(*virtual.Config)) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		for _, w := range cfg.Plan.Workspaces {
			if w.Probe != nil && w.Probe.Flood.Sends > 0 {
				w.Probe.Flood.Sends, w.Probe.Flood.SendSize, cfg.SocketBuffers = 500, 2<<10, 64<<10
			}
			for i := 0; w.Probe != nil && i < len(w.Probe.Stalls); i++ {
				if stall := &w.Probe.Stalls[i]; stall.Bandwidth == 0 {
					stall.Sends, stall.SendSize = min(stall.Sends, 500), min(stall.SendSize, 2<<10)
					cfg.SocketBuffers = 64 << 10
				}
			}
		}
		if tamper != nil {
			tamper(cfg)
		}
	}
}

// profile is the reference profile with parts replaced.
type profile struct {
	relay.Reference
	beat, envelope   func(*relay.Subscriber, []byte)
	media            func(*relay.Conn, []byte)
	commit           func(*relay.Subscriber, []byte) bool
	missedCommit     func(*relay.Subscriber)
	budget, backfill int
	lazy             bool // sends no notice when room is made
}

func withProfile(change func(*profile)) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		p := &profile{budget: wire.PublishedBeatBudget, backfill: relay.Reference{}.BackfillFrames()}
		p.beat, p.envelope = p.Reference.OfferBeat, p.Reference.OfferEnvelope
		p.media, p.commit, p.missedCommit = p.Reference.OfferMedia, p.Reference.OfferCommit, p.Reference.MissedCommit
		change(p)
		cfg.Hub.Profile = p
	}
}

// unlimited leaves the beat budget to the test.
var unlimited = withProfile(func(p *profile) { p.budget = 1 << 30 })

func (p *profile) BeatBudget() int                                    { return p.budget }
func (p *profile) BackfillFrames() int                                { return p.backfill }
func (p *profile) OfferBeat(s *relay.Subscriber, frame []byte)        { p.beat(s, frame) }
func (p *profile) OfferEnvelope(s *relay.Subscriber, frame []byte)    { p.envelope(s, frame) }
func (p *profile) OfferMedia(c *relay.Conn, frame []byte)             { p.media(c, frame) }
func (p *profile) OfferCommit(s *relay.Subscriber, frame []byte) bool { return p.commit(s, frame) }
func (p *profile) MissedCommit(s *relay.Subscriber)                   { p.missedCommit(s) }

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
	// in sees an admitted connection's frame on its way in, and greeting a CONNECT. Each says whether the hub gets it.
	in       func(*tampered, *relay.Conn, wire.Frame) bool
	greeting func(*tampered, *wire.Connect) bool
	out      output
	// heard is told of every frame, and closes says whether the hub learns that a connection has closed.
	heard  func(*relay.Conn)
	closes func(*tampered, *relay.Conn) bool
	conns  []*relay.Conn

	began, now time.Time
	timers     []timer // in the order in which they are due
}

type timer struct {
	at   time.Time
	fire func()
}

func onInput(in func(*tampered, *relay.Conn, wire.Frame) bool) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		cfg.Start = func(h *relay.Hub) relay.Rules { return &tampered{Hub: h, in: in} }
	}
}

func onBeat(in func(*tampered, *relay.Conn, wire.Live) bool) func(*virtual.Config) {
	return onInput(func(t *tampered, c *relay.Conn, f wire.Frame) bool {
		live, isBeat := f.(wire.Live)
		return !isBeat || in(t, c, live)
	})
}

func onOutput(out func() output) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		cfg.Start = func(h *relay.Hub) relay.Rules { return &tampered{Hub: h, out: out()} }
	}
}

func onClose(closes func(*tampered, *relay.Conn) bool) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		cfg.Start = func(h *relay.Hub) relay.Rules { return &tampered{Hub: h, closes: closes} }
	}
}

// speaking has the hub take each client to have offered another protocol version.
func speaking(version func(*wire.Connect) uint16) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		cfg.Start = func(h *relay.Hub) relay.Rules {
			return &tampered{Hub: h, greeting: func(_ *tampered, f *wire.Connect) bool {
				f.Version = version(f)
				return true
			}}
		}
	}
}

// elapsed is the time since this hub had its first frame.
func (t *tampered) elapsed() time.Duration { return t.now.Sub(t.began) }

func (t *tampered) after(wait time.Duration, fire func()) {
	at := t.now.Add(wait)
	i := len(t.timers)
	for i > 0 && t.timers[i-1].at.After(at) {
		i--
	}
	t.timers = slices.Insert(t.timers, i, timer{at, fire})
}

func (t *tampered) Tick(now time.Time) {
	t.now = now
	for len(t.timers) > 0 && !t.timers[0].at.After(now) {
		due := t.timers[0]
		t.timers = t.timers[1:]
		due.fire()
	}
}

func (t *tampered) Receive(c *relay.Conn, frame []byte, now time.Time) *relay.Write {
	t.now = now
	if t.began.IsZero() {
		t.began = now
	}
	if t.heard != nil {
		t.heard(c)
	}
	if connect, ok := wire.As[wire.Connect](frame); ok && t.greeting != nil {
		if !t.greeting(t, &connect) {
			c.Expel(wire.Backpressure)
		}
		frame = wire.Encode(connect)
	}
	if t.in != nil && c.Admitted() {
		if len(t.conns) == 0 || t.conns[0].Ending() {
			t.conns = []*relay.Conn{c}
		}
		if f, err := decode(frame); err == nil && !t.in(t, c, f) {
			return nil
		}
	}
	return t.Hub.Receive(c, frame, now)
}

func (t *tampered) Close(c *relay.Conn) {
	c.End()
	if t.closes == nil || t.closes(t, c) {
		t.Hub.Close(c)
	}
}

func decode(frame []byte) (wire.Frame, error) {
	if live, ok := wire.ViewLive(frame); ok {
		return live, nil
	}
	if media, ok := wire.ViewMedia(frame); ok {
		return media, nil
	}
	return wire.Decode(frame)
}

func (t *tampered) Next(c *relay.Conn) []byte {
	for {
		frame := t.Hub.Next(c)
		if _, isBeat := wire.ViewLive(frame); frame == nil || t.out == nil || isBeat {
			return frame
		}
		f, _ := wire.Decode(frame)
		f = t.out(c, f)
		if f != nil {
			return wire.Encode(f)
		}
	}
}

// gapped is a store that skips some seqs before each envelope. past holds the scenario's history.
type gapped struct {
	past   relay.Store
	gap    func(group wire.ID) uint64
	items  map[wire.ID]wire.Items
	frames map[wire.Item][]byte // by seq, with the group in place of the hash
	seqs   map[wire.ID]uint64
}

func withGaps(gap func(group wire.ID) uint64) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		g, backUp := gapped{cfg.Hub.Store, gap, map[wire.ID]wire.Items{}, map[wire.Item][]byte{}, map[wire.ID]uint64{}}, cfg.BackUp
		cfg.Hub.Store, cfg.BackUp = g, func() func() {
			restores := []func(){backUp(), backUpMap(g.items), backUpMap(g.frames), backUpMap(g.seqs)}
			return func() {
				for _, restore := range restores {
					restore()
				}
			}
		}
	}
}

// backUpMap returns what gives a map its present entries again.
func backUpMap[K comparable, V any](m map[K]V) (restore func()) {
	kept := maps.Clone(m)
	return func() {
		clear(m)
		maps.Copy(m, kept)
	}
}

func (g gapped) Append(writes []*relay.Write) error {
	for _, w := range writes {
		e := &w.Envelope
		e.Seq = g.seqs[e.Hash]
		if e.Seq <= w.Deleted {
			w.Number(g.Head(e.Group) + 1 + g.gap(e.Group))
			g.items[e.Group] = append(g.items[e.Group], wire.Item{Seq: e.Seq, Hash: e.Hash})
			g.seqs[e.Hash], g.frames[wire.Item{Seq: e.Seq, Hash: e.Group}] = e.Seq, w.Frame
		}
	}
	return nil
}

func (g gapped) Head(group wire.ID) uint64 {
	if items := g.items[group]; len(items) > 0 {
		return items[len(items)-1].Seq
	}
	return g.past.Head(group)
}

func (g gapped) Seq(group, hash wire.ID) uint64 {
	if seq := g.seqs[hash]; seq != 0 {
		return seq
	}
	return g.past.Seq(group, hash)
}

func (g gapped) Items(group wire.ID, lower, upper uint64) wire.Items {
	return slices.Concat(g.past.Items(group, lower, upper), g.items[group].Between(lower, max(lower, upper)))
}

func (g gapped) Frame(group wire.ID, seq uint64) []byte {
	if seq <= g.past.Head(group) {
		return g.past.Frame(group, seq)
	}
	return g.frames[wire.Item{Seq: seq, Hash: group}]
}

func (gapped) Removed(wire.ID) uint64 { return 0 }

func (g gapped) Size(group wire.ID, lower, upper uint64) (rows, bytes uint64) {
	rows, bytes = g.past.Size(group, lower, upper)
	for _, item := range g.items[group].Between(lower, upper) {
		e, _ := wire.ViewPush(g.Frame(group, item.Seq))
		rows, bytes = rows+1, bytes+uint64(len(e.CT))
	}
	return rows, bytes
}
