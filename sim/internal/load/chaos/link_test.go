package chaos

import (
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/load/device"
)

const s = time.Second

// end records what reaches one end of a link. A frame is known by its first byte.
type end struct {
	clock  *clock.Clock
	frames []byte
	at     []time.Duration
	held   bool
	dials  int
	closed error
}

func (e *end) Dial()                  { e.dials++ }
func (e *end) Opened()                {}
func (e *end) Close(device.Ending)    {}
func (e *end) Closed(err error)       { e.closed = err }
func (*end) SendUnfinished(int, bool) {}
func (*end) SendText()                {}
func (*end) Knock()                   {}
func (*end) Congested() bool          { return false }
func (e *end) Hold(held bool)         { e.held = held }
func (e *end) Send(frame []byte)      { e.Receive(frame) }
func (e *end) Receive(frame []byte) {
	e.frames, e.at = append(e.frames, frame[0]), append(e.at, e.clock.Now)
}

func (e *end) got(t *testing.T, at ...time.Duration) {
	t.Helper()
	if !slices.Equal(e.at, at) || !slices.IsSorted(e.frames) {
		t.Errorf("frames %v came at %v, want them in order at %v", e.frames, e.at, at)
	}
}

func newLink() (l *Link, c *clock.Clock, relay, peer *end) {
	c = &clock.Clock{}
	relay, peer = &end{clock: c}, &end{clock: c}
	l = new(NewLink(peer, c, rand.New(rand.NewPCG(1, 2))))
	l.Transport = relay
	return l, c, relay, peer
}

func (l *Link) both(id byte) {
	l.Send([]byte{id})
	l.Receive([]byte{id})
}

func TestAFaultShapesOnlyItsDirection(t *testing.T) {
	for way, want := range map[scenarios.Direction][2]time.Duration{scenarios.Up: {s, 0}, scenarios.Down: {0, s}, scenarios.Both: {s, s}} {
		l, c, relay, peer := newLink()
		l.Apply(way, Shape{Delay: s})
		l.both(1)
		c.RunUntil(time.Minute)
		relay.got(t, want[0])
		peer.got(t, want[1])
	}
}

func TestOrderIsKeptAsFaultsComeAndGo(t *testing.T) {
	shapes := []Shape{{Delay: s, Jitter: 3 * s}, {Stalls: 1}, {PerKiB: 100 * s}, {Jitter: s}}
	for seed := range uint64(50) {
		l, c, relay, peer := newLink()
		rng := rand.New(rand.NewPCG(seed, 0))
		within := func(d time.Duration) time.Duration { return time.Duration(rng.Int64N(int64(d))) }
		for range 8 {
			c.At(within(20*s), func() { c.After(within(4*s), l.Apply(scenarios.Both, shapes[rng.IntN(len(shapes))])) })
		}
		var want []byte
		buffer := []byte{0} // reused, as a transport's is
		for id := range byte(250) {
			c.RunUntil(c.Now + s/10)
			l.Send([]byte{id})
			buffer[0], want = id, append(want, id)
			l.Receive(buffer)
		}
		if !slices.Equal(relay.frames, want) || !slices.Equal(peer.frames, want) || relay.held {
			t.Fatalf("seed %d: up %v, down %v, held %v", seed, relay.frames, peer.frames, relay.held)
		}
	}
}

func TestOverlappingFaultsAddUpAndEndApart(t *testing.T) {
	l, c, relay, peer := newLink()
	c.At(20*s, l.Apply(scenarios.Up, Shape{Delay: s}))
	c.At(5*s, l.Apply(scenarios.Up, Shape{Delay: 2 * s}))
	c.At(5*s, l.Apply(scenarios.Down, Shape{Stalls: 1}))
	c.At(10*s, l.Apply(scenarios.Down, Shape{Stalls: 1}))
	l.both(1)
	if c.RunUntil(6 * s); !relay.held {
		t.Error("reading resumed while a stall was on")
	}
	l.both(2)
	c.RunUntil(30 * s)
	l.both(3)
	relay.got(t, 3*s, 7*s, 30*s)
	peer.got(t, 10*s, 10*s, 30*s)
}

func TestAThrottleCarriesItsBandwidthAndReadsNoFaster(t *testing.T) {
	l, c, relay, peer := newLink()
	l.Apply(scenarios.Both, Throttled(1024))
	l.Send(make([]byte, 1024))
	l.Send(make([]byte, 2048))
	l.Receive(make([]byte, 512))
	held := relay.held
	if c.RunUntil(time.Minute); !held || relay.held {
		t.Errorf("held was %v, and then %v", held, relay.held)
	}
	relay.got(t, s, 3*s)
	peer.got(t, s/2)
}

func TestTheRelaysCloseWaitsBehindItsFrames(t *testing.T) {
	l, c, _, peer := newLink()
	l.Apply(scenarios.Down, Shape{Delay: s})
	l.Receive([]byte{1})
	l.Closed(io.EOF)
	early := peer.closed
	if c.RunUntil(s); early != nil || peer.closed == nil {
		t.Errorf("closed with %v, and then %v", early, peer.closed)
	}
	peer.got(t, s)
}

func TestNothingCrossesIntoTheNextConnection(t *testing.T) {
	l, c, relay, peer := newLink()
	l.Apply(scenarios.Both, Shape{Delay: 2 * s})
	l.both(1)
	c.RunUntil(s)
	l.Close(device.Reset)
	l.both(2)
	c.RunUntil(time.Minute)
	relay.got(t, 3*s)
	peer.got(t, 3*s)
}

func TestAPartitionLetsNoConnectionThrough(t *testing.T) {
	l, c, relay, peer := newLink()
	l.touch().cuts++
	l.Dial()
	early := peer.closed
	if c.RunUntil(0); early != nil || peer.closed == nil || relay.dials != 0 {
		t.Errorf("closed with %v, and then %v, after %d dials", early, peer.closed, relay.dials)
	}
}

func TestEveryKindOfEventIsCarriedOut(t *testing.T) {
	for _, kind := range scenarios.Kinds() {
		if (faults[kind] == nil) != (kind.Family() == scenarios.Probe || kind.Family() == scenarios.Membership || kind.Family() == scenarios.Upkeep || kind == scenarios.Restore) {
			t.Errorf("%s must be a fault, a probe, a change of membership or upkeep", kind)
		}
	}
}

func (*end) Transfer(device.TransferRequest, func(device.TransferProgress)) device.Transfer {
	return nil
}
