package probe

import (
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/blake3"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/chaos"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/wire"
)

// This file lets a script speak to a relay one request at a time, with no device in between to ask again for what an answer lacks.

const (
	// lull is how long an answer that is not complete may be silent before the relay is asked whether it has finished.
	lull          = 2 * time.Second
	askAgainAfter = time.Second
	// slowClock is how far behind a caller's clock is, so that a relay which only echoes it stands out.
	slowClock = time.Hour
)

// Frame is what is kept of a frame that a caller has sent or received.
type Frame struct {
	wire.Gist
	// Hash is an envelope's own, also in its ack. For a commit it is that of the message, and otherwise that of the whole frame.
	Hash wire.ID
	Size int
	// Altered says that an envelope does not have its hash. TS is the time that the relay gave it.
	Altered bool
	TS      uint64
	// Decoded is nil for an envelope, its ack and a commit, and for a frame that cannot be read.
	Decoded wire.Frame
}

// Is reports whether the frame is of the same type as kind.
func (f Frame) Is(kind wire.Frame) bool { return f.Tag == wire.Tag(kind) }

func keep(frame []byte) Frame {
	f := Frame{Gist: wire.GistOf(frame), Size: len(frame)}
	e, isEnvelope := wire.ViewPush(frame)
	if !isEnvelope {
		e, isEnvelope = wire.ViewSend(frame)
	}
	if isEnvelope {
		f.Hash, f.TS, f.Altered = e.Hash, e.TS, e.Address() != e.Hash
	} else if ack, ok := wire.ViewSendAck(frame); ok {
		f.Hash = ack.Hash
	} else if commit, ok := wire.ViewHandshake(frame); ok {
		f.Hash = blake3.Sum256(commit.Message)
	} else {
		f.Hash = blake3.Sum256(frame)
		f.Decoded, _ = wire.Decode(frame) // whoever judges the answer meets the frame that is nil
	}
	return f
}

// Only returns the frames that are of the same type as kind.
func Only(frames []Frame, kind wire.Frame) []Frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f Frame) bool { return !f.Is(kind) })
}

func first[F wire.Frame](frames []Frame) (none F, found bool) {
	for _, f := range frames {
		if decoded, ok := f.Decoded.(F); ok {
			return decoded, true
		}
	}
	return none, false
}

// Exchange is one request on one connection, and all that came until the relay had answered a later one.
type Exchange struct {
	Device, Group int
	// Request names it, in words that can begin a sentence.
	Request string
	// Since is when the connection was dialled.
	Since time.Duration
	Came  []Frame
}

// Halt says why a dialogue could not go on.
type Halt uint8

// The halts.
const (
	Unreachable Halt = iota // no connection could be made
	Silent                  // the relay answered nothing more
	HungUp
	Refused
	Ignored // it answered a later request, and not this one
)

// Halted says that a dialogue has ended early. Refusal is the relay's last, if it made any.
type Halted struct {
	Exchange
	Why     Halt
	Refusal wire.Error
}

// Greeted is the outcome of a handshake. Highest is the version that the relay speaks with an ordinary device,
// or 0 while that device is away, since a restart may bring another release.
type Greeted struct {
	Exchange
	Offered, Highest uint16
}

// Parted is the outcome of a BYE. Closed says that the relay then ended the connection.
type Parted struct {
	Exchange
	Closed bool
}

// dialogue is a script of exchanges. Once it has halted, its remaining steps do nothing.
type dialogue struct {
	*Probe
	callers []*caller
	halted  bool
}

// caller is a spare device whose connection the script drives.
type caller struct {
	*dialogue
	device *device.Device
	link   device.Link
	// key is the device whose key it proves, offer the highest version that it offers, and named the groups in its CONNECT.
	key   int
	offer uint16
	named []wire.ID

	dialledAt, heardAt time.Duration
	dialled, ended     bool
	version            uint16 // as agreed
	came               []Frame
	fence              fence // of the newest request
}

// fence is the state of the RECON that follows a request and skips everything. A relay handles a connection's frames
// in order, so its answer marks the end of the answer to the request.
type fence uint8

const (
	unsent fence = iota
	awaited
	passed
)

func (p *Probe) newDialogue() *dialogue {
	d := &dialogue{Probe: p}
	for _, spare := range p.Devices[p.Layout.Standing():] {
		c := &caller{dialogue: d, device: spare, key: spare.Index, offer: wire.MaxVersion}
		p.Do(func() { c.link, _ = spare.Surrender(c) })
		d.callers = append(d.callers, c)
	}
	return d
}

// Opened implements device.Peer.
func (c *caller) Opened() {
	c.device.Send(wire.Encode(wire.Connect{Version: c.offered(), Groups: c.named, Clock: c.Clock.Millis() - uint64(slowClock.Milliseconds())}))
}

// offered is never above what an older relay speaks, since releases up to 0.1.6 refuse that.
func (c *caller) offered() uint16 {
	if highest := c.subject.Version(); highest > 0 && highest < wire.MaxVersion {
		return min(c.offer, highest)
	}
	return c.offer
}

// Receive implements device.Peer.
func (c *caller) Receive(frame []byte) {
	f := keep(frame)
	c.heardAt = c.Now()
	if f.Is(wire.Recon{}) {
		c.Wake()
	}
	if f.Is(wire.Recon{}) && f.Group == c.Keys.Groups[0] && c.fence == awaited {
		c.fence = passed
		return
	}
	if challenge, ok := f.Decoded.(wire.AuthChallenge); ok {
		key := &c.Keys.Members[c.key]
		c.device.Send(wire.Encode(wire.Auth{Key: key.Public(), Signature: c.Keys.Signer.Sign(key, challenge.Challenge)}))
	}
	c.came = append(c.came, f)
}

// Closed implements device.Peer.
func (c *caller) Closed(error) { c.dialled, c.ended = false, true }

// take returns what has come since it was last called.
func (c *caller) take(g int, request string) Exchange {
	x := Exchange{Device: c.device.Index, Group: g, Request: request, Since: c.dialledAt, Came: c.came}
	c.came = nil
	return x
}

func (c *caller) halt(g int, request string, why Halt) {
	h := Halted{Exchange: c.take(g, request), Why: why}
	if h.Refusal, _ = first[wire.Error](h.Came); !c.halted {
		c.halted = true
		observe.Emit(c.Stream, h)
	}
}

func (c *caller) hangUp() {
	if c.dialled {
		c.link.Close(device.Hangup)
	}
	c.dialled, c.ended, c.came = false, false, nil
}

func (d *dialogue) until(done func() bool) {
	d.Until(func() bool { return d.halted || d.Halted || done() })
}

func (d *dialogue) do(f func()) { d.until(func() bool { f(); return true }) }

// pause adds a step that lasts that long.
func (d *dialogue) pause(wait time.Duration) {
	d.Within(wait, func() bool { return d.halted || d.Halted })
}

// connect adds the steps in which those callers make new connections, all at once, and name the first so many groups.
func (d *dialogue) connect(groups int, callers ...*caller) {
	d.do(func() {
		for _, c := range callers {
			c.hangUp()
			c.named, c.dialledAt, c.dialled = d.Keys.Groups[:groups], d.Now(), true
			c.link.Dial()
		}
	})
	for _, c := range callers {
		d.until(func() bool {
			request := fmt.Sprintf("a handshake that offered version %d", c.offered())
			_, admitted := first[wire.AuthAck](c.came)
			_, refused := first[wire.Error](c.came)
			switch {
			case admitted:
				o := Greeted{Exchange: c.take(0, request), Offered: c.offered()}
				if d.subject.Online() && d.subject.Since() <= c.dialledAt {
					o.Highest = d.subject.Version()
				}
				ack, _ := first[wire.ConnectAck](o.Came)
				c.version = min(ack.Version, o.Offered)
				observe.Emit(d.Stream, o)
			case refused:
				c.halt(0, request, Refused)
			case c.ended || d.Now()-c.dialledAt > patience:
				c.halt(0, request, Unreachable)
			}
			return admitted || d.halted
		})
	}
}

// part adds the steps in which a caller says BYE, and waits for the relay to close.
func (d *dialogue) part(c *caller) {
	var saidAt time.Duration
	d.do(func() {
		saidAt = d.Now()
		c.device.Send(wire.Encode(wire.Bye{Reason: "the probe has finished"}))
	})
	d.until(func() bool { return c.ended || d.Now()-saidAt > patience })
	d.do(func() { observe.Emit(d.Stream, Parted{c.take(0, "a BYE"), c.ended}) })
}

// request is some frames that a caller sends together.
type request struct {
	*caller
	group  int
	name   string
	frames [][]byte
	// complete reports whether all that is certain to be owed has come. If it is nil, nothing is.
	complete func() bool
	// optional says that a relay may refuse it as unsupported. Otherwise a refusal halts the dialogue.
	optional bool
	// stall is how long the caller reads nothing once it has asked, so that the answer meets a queue which is in use.
	stall time.Duration
	// then takes the answer. Unless it is partial, the answer must be complete, or the dialogue halts.
	then    func(Exchange)
	partial bool

	began time.Duration
}

func (r *request) send() {
	r.heardAt, r.fence = r.Now(), unsent
	if r.stall > 0 {
		r.Clock.After(r.stall, r.Links[r.device.Index].Apply(scenarios.Down, chaos.Shape{Stalls: 1}))
	}
	for _, frame := range r.frames {
		r.device.Send(frame)
	}
}

// over moves the request on, and reports whether nothing more is to come. One that the relay puts off is sent again.
func (r *request) over() bool {
	refusal, refused := first[wire.Error](r.came)
	putOff := refusal.Class == wire.ClassRetry
	complete, quiet := r.complete == nil || r.complete(), r.Now()-r.heardAt
	switch {
	case r.ended:
		r.halt(r.group, r.name, HungUp)
	case refused && !putOff && (!r.optional || !refusal.Is(wire.Unsupported)):
		r.halt(r.group, r.name, Refused)
	case r.fence == unsent && (complete || putOff || quiet >= lull):
		r.fence, r.heardAt = awaited, r.Now()
		r.device.Send(wire.Encode(wire.Recon{Group: r.Keys.Groups[0], Payload: wire.EncodeRanges([]wire.Range{{Upper: wire.EndOfLog}})}))
	case r.fence == passed && putOff:
		if r.Now()-r.began >= policy.Patience {
			r.halt(r.group, r.name, Refused)
		} else if quiet >= askAgainAfter {
			r.came = nil
			r.send()
		}
	case r.fence == passed:
		if !complete && !r.partial && quiet >= policy.Patience {
			r.halt(r.group, r.name, Ignored)
		}
		return complete || quiet >= policy.Patience
	case quiet >= patience:
		r.halt(r.group, r.name, Silent)
	}
	return false
}

// askAgain adds a step that sends the requests which next returns, all at once, and hands over their answers. It does so until there are none.
func (d *dialogue) askAgain(next func(round int) []*request) {
	var out []*request
	round := 0
	d.until(func() bool {
		over := true
		for _, r := range out {
			over = r.over() && over
		}
		if !over || d.halted {
			return d.halted
		}
		for _, r := range out {
			if x := r.take(r.group, r.name); r.then != nil {
				r.then(x)
			}
		}
		out, round = next(round), round+1
		for _, r := range out {
			r.began = d.Now()
			r.send()
		}
		return len(out) == 0
	})
}

// ask is askAgain for one round.
func (d *dialogue) ask(requests func() []*request) {
	d.askAgain(func(round int) []*request {
		if round > 0 {
			return nil
		}
		return requests()
	})
}

// filling returns bytes that no other call has returned, and that a database cannot compress.
func (d *dialogue) filling(size int) []byte {
	b := make([]byte, size)
	random := blake3.New()
	_, _ = fmt.Fprint(random, d.Keys.Root.Public(), d.Rand.Uint64()) // writing to a hash never fails
	_, _ = random.Digest().Read(b)
	return b
}
