// Package relay is the rules of the reference hub: what a relay answers, queues,
// sheds and refuses. It does no I/O of its own, and is not safe for concurrent use.
package relay

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// Rules is a relay as a server or an engine drives it. Hub keeps the rules; tests wrap it to break them.
type Rules interface {
	// Open starts a connection. wake is called whenever it has gained something to send, or has ended.
	Open(wake func()) *Conn
	// Receive handles a frame, which it may keep. If it returns a write, the caller must append
	// that to the store and then call Stored, before it hands over the connection's next frame.
	Receive(c *Conn, frame []byte, now time.Time) *Write
	Stored(w *Write, err error)
	// Next takes the connection's next frame from its queue, or returns nil.
	Next(c *Conn) []byte
	Close(c *Conn)
}

// Config is how a hub is set up.
type Config struct {
	Profile Profile
	// Traffic holds the hub's rule for each kind of traffic.
	Traffic     []Kind
	Store       Store
	Signer      presence.Signer
	Challenge   func() []byte
	PresenceOff bool
	CallsOff    bool
	// DemandsMLS has envelopes that are not sealed refused, and ReadOnly every write.
	DemandsMLS, ReadOnly bool
	// Files keeps the bodies of files. With none, they last as long as the hub.
	Files FileStore
	// JanitorInterval is the time between passes, and UnclaimedGrace how long an upload may go unclaimed. Zero is the default.
	JanitorInterval, UnclaimedGrace time.Duration
	// MaxCalls is how many calls may go on at once. Zero is the default.
	MaxCalls int
	// SendFrames and SendBytes are a device's allowance for each minute of the clock. Zero is the default.
	SendFrames, SendBytes int
	// MaxConnections is the cap, or 0 for none. Whatever accepts connections applies it.
	MaxConnections int
	// HandshakeLimit and SilenceLimit are the two deadlines of a connection. Zero is the default.
	HandshakeLimit, SilenceLimit time.Duration
	// Admission, if set, is the hub's only workspace, and no other devices are let in. The hub changes it in place.
	Admission *Admission
}

// Stats are the hub's own counts. They cross-check what clients infer, and are never a check's evidence.
type Stats struct {
	Connections, QueuedFrames   int
	Beats, Envelopes, Delivered int64
	Shed, Downgrades            int64
	Refusals                    map[string]int64 // by class/code
}

// Hub is one relay process.
type Hub struct {
	Stats Stats

	cfg        Config
	rules      []Rule
	groups     map[wire.ID]*Group
	workspaces []openWorkspace // used only if the hub has no Admission
	inside     []*Conn         // those that have been let in
}

// Group is one group as the hub knows it.
type Group struct {
	id           wire.ID
	workspace    int
	subscribers  []*Subscriber
	fingerprints map[span]wire.ID
	cut          *cut // nil until it has been read from the store
}

// ID returns the group's id.
func (g *Group) ID() wire.ID { return g.id }

// Subscribers returns the group's subscribers, for a fan-out to walk. The caller must not change the list.
func (g *Group) Subscribers() []*Subscriber { return g.subscribers }

// Kind makes the rule for one kind of traffic, for a hub with that config.
type Kind func(*Hub, Config) Rule

// Rule is what a hub does with one kind of traffic.
type Rule interface {
	// Receive handles a frame from an admitted connection, if it is of this kind. It may keep the frame.
	// A write that it returns is appended to the store before the connection's next frame is handled.
	Receive(c *Conn, frame []byte, now time.Time) (w *Write, taken bool)
}

// Replayer is a Rule that has frames for every SUB. Replay is called once the answer is queued, and before any envelope is.
type Replayer interface{ Replay(c *Conn, g *Group) }

// Forgetter is a Rule that keeps something for a connection, and must let go of it when the connection has closed.
type Forgetter interface{ Forget(c *Conn) }

// Ticker is implemented by Rules that act as time passes, as the changed hubs of some tests do. Tick is called every TickEvery.
type Ticker interface{ Tick(now time.Time) }

// TickEvery is how often a Ticker is called.
const TickEvery = 10 * time.Millisecond

// New returns a hub with no connections.
func New(cfg Config) *Hub {
	cfg.SendFrames, cfg.SendBytes = cmp.Or(cfg.SendFrames, wire.DefaultSendBudget), cmp.Or(cfg.SendBytes, wire.DefaultSendBytes)
	cfg.MaxCalls = cmp.Or(cfg.MaxCalls, wire.DefaultCalls)
	h := &Hub{cfg: cfg, groups: map[wire.ID]*Group{}, Stats: Stats{Refusals: map[string]int64{}}}
	for _, kind := range cfg.Traffic {
		h.rules = append(h.rules, kind(h, cfg))
	}
	if cfg.Admission != nil {
		h.knowGroups()
	}
	return h
}

// Deadlines are how long a connection has to authenticate, and how long it may then be silent before it is pinged.
// Whatever accepts connections applies them.
func (h *Hub) Deadlines() (handshake, silence time.Duration) {
	return cmp.Or(h.cfg.HandshakeLimit, wire.HandshakeLimit), cmp.Or(h.cfg.SilenceLimit, wire.SilenceLimit)
}

// Open implements Rules.
func (h *Hub) Open(wake func()) *Conn {
	h.Stats.Connections++
	return &Conn{hub: h, wake: wake}
}

// Close implements Rules. Its cost follows the connection's own subscriptions, not the hub's.
func (h *Hub) Close(c *Conn) {
	if c.closed {
		return
	}
	c.End()
	c.closed = true
	h.forget(c)
	h.Stats.Connections--
	h.Stats.QueuedFrames -= c.Queued()
	c.queue, c.head, c.bytes, c.replay = nil, 0, 0, nil
	for _, rule := range h.rules {
		if f, ok := rule.(Forgetter); ok {
			f.Forget(c)
		}
	}
}

// Receive implements Rules.
func (h *Hub) Receive(c *Conn, frame []byte, now time.Time) *Write {
	if c.ending {
		return nil
	}
	if len(frame) > wire.MaxFrame {
		c.Expel(wire.TooLarge.Stating(wire.MaxFrame))
		return nil
	}
	if h.cfg.ReadOnly && c.stage == admitted && isWrite(frame) {
		c.Refuse(wire.ReadOnly)
		return nil
	}
	for i := 0; i < len(h.rules) && c.stage == admitted; i++ {
		if w, taken := h.rules[i].Receive(c, frame, now); taken {
			return w
		}
	}
	if f, ok := wire.As[wire.Join](frame); ok && h.cfg.Admission != nil {
		h.reserve(c, f, now)
		return nil
	}
	if f, ok := wire.As[wire.Access](frame); ok && c.stage == admitted {
		return h.access(c, f, now)
	}
	f, err := wire.Decode(frame)
	switch {
	case errors.Is(err, wire.ErrUnknownTag):
		c.complain(wire.Malformed)
	case err != nil:
		c.complain(wire.Noncanonical)
	default:
		h.dispatch(c, f, now)
	}
	return nil
}

// isWrite reports whether a frame asks for something to be stored.
func isWrite(frame []byte) bool {
	access, _ := wire.As[wire.Access](frame)
	c := wire.ReadArray(frame, 2)
	tag := c.Uint()
	return len(access.Body) > 0 || slices.ContainsFunc([]wire.Frame{wire.Send{}, wire.Handshake{}, wire.Wrap{}}, func(f wire.Frame) bool { return uint64(wire.Tag(f)) == tag })
}

func (h *Hub) dispatch(c *Conn, f wire.Frame, now time.Time) {
	if _, bye := f.(wire.Bye); bye {
		c.Reply(wire.Bye{})
		c.End()
		return
	}
	if c.stage != admitted {
		h.shakeHands(c, f, now)
		return
	}
	switch f := f.(type) {
	case wire.Sub:
		h.subscribe(c, f, now)
	case wire.Recon:
		h.reconcile(c, f, now)
	case wire.Other, wire.Blob, wire.Handshake, wire.Call, wire.Media:
		c.complain(wire.Malformed)
	default:
		c.Expel(wire.Malformed)
	}
}

// Authorize returns a group that the connection may use, or refuses it.
func (h *Hub) Authorize(c *Conn, id wire.ID) *Group {
	g := h.groups[id]
	switch {
	case g == nil:
		c.Refuse(wire.GroupUnknown)
	case g.workspace != c.workspace:
		c.Refuse(wire.NotAdmitted)
	default:
		return g
	}
	return nil
}
