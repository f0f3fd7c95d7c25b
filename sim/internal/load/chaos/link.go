package chaos

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/load/device"
)

// Transport is an engine's connection to the relay.
type Transport interface {
	device.Link
	// Hold stops or resumes reading, so that the socket's buffers and then the relay's queue fill.
	// It lasts until the connection ends.
	Hold(bool)
	// Knock asks for a connection, and is gone before the answer comes. The peer hears nothing of it.
	Knock()
	// SendText sends a text message, which no relay may take.
	SendText()
	// SendUnfinished sends that many bytes of a message that never ends: in small fragments, or in one that announces four times as many.
	SendUnfinished(size int, fragments bool)
	// Congested reports whether so much waits to be written that the device should hold back.
	Congested() bool
	// Transfer begins to move a file by HTTP, apart from the connection.
	Transfer(r device.TransferRequest, report func(device.TransferProgress)) device.Transfer
}

// Link lies between a device and its transport, and shapes what passes while a fault is on.
type Link struct {
	Transport Transport

	peer  device.Peer
	clock *clock.Clock
	rand  *rand.Rand
	*shaping
}

// shaping exists only for a link that is long, or that some fault has touched.
type shaping struct {
	up, down lane
	cuts     int    // faults during which no connection can be made
	epoch    uint32 // changes when a connection ends
	// opening is what a new connection takes before its first frame.
	opening time.Duration
}

// Shape is what a fault does to one direction of a link. The shapes of overlapping faults add up.
type Shape struct {
	Stalls        int
	Delay, Jitter time.Duration
	PerKiB        time.Duration
}

type lane struct {
	Shape
	queue    []func() // deliveries that are under way, in order
	ripe     int      // how many of them have served their delay
	lastAt   time.Duration
	busyTill time.Duration
	// own is its shape with no fault on. mended counts how often it has come back to that, which ends the waits of all that was under way.
	own    Shape
	mended int
}

// NewLink returns a link that passes everything. Its Transport must report to it, as the peer.
func NewLink(peer device.Peer, c *clock.Clock, r *rand.Rand) Link {
	return Link{peer: peer, clock: c, rand: r}
}

// Throttled is the shape of a bandwidth cap.
func Throttled(b scenarios.Bandwidth) Shape {
	return Shape{PerKiB: time.Duration(1024 * float64(time.Second) / float64(b))}
}

func (l *Link) touch() *shaping {
	if l.shaping == nil {
		l.shaping = &shaping{}
	}
	return l.shaping
}

// OpeningTrips is the round trips that open a WebSocket: one each for TCP, TLS and the upgrade.
const OpeningTrips = 3

// MoveAway adds a round trip to the link for good. That is no fault, and excuses nothing.
func (l *Link) MoveAway(roundTrip time.Duration) {
	if roundTrip > 0 {
		half := lane{Shape: Shape{Delay: roundTrip / 2}, own: Shape{Delay: roundTrip / 2}}
		l.shaping = &shaping{up: half, down: half, opening: OpeningTrips * roundTrip}
	}
}

// Apply shapes the link until the returned function is called.
func (l *Link) Apply(way scenarios.Direction, s Shape) (undo func()) {
	change := func(sign int) {
		for i, lane := range []*lane{&l.touch().up, &l.down} {
			if way == scenarios.Both || (way == scenarios.Up) == (i == 0) {
				lane.Stalls += sign * s.Stalls
				lane.Delay += time.Duration(sign) * s.Delay
				lane.Jitter += time.Duration(sign) * s.Jitter
				if lane.PerKiB += time.Duration(sign) * s.PerKiB; sign < 0 && lane.Shape == lane.own {
					lane.ripe, lane.lastAt, lane.mended = len(lane.queue), 0, lane.mended+1
				}
			}
		}
		l.pace()
		l.release(&l.up)
		l.release(&l.down)
	}
	change(1)
	return func() { change(-1) }
}

// pace reads only while the downlink is neither stalled nor still carrying the last frame.
func (l *Link) pace() {
	l.Transport.Hold(l.down.Stalls > 0 || (l.down.PerKiB > 0 && l.clock.Now < l.down.busyTill))
}

func (n *lane) clear() bool { return n.Shape == Shape{} && len(n.queue) == 0 }

// carry accounts for a frame's bytes, and returns when its last one is through.
func (n *lane) carry(size int, now time.Duration) time.Duration {
	if n.PerKiB == 0 {
		return now
	}
	n.busyTill = max(n.busyTill, now) + n.PerKiB*time.Duration(size)/1024
	return n.busyTill
}

func (l *Link) enqueue(n *lane, from time.Duration, deliver func()) {
	n.lastAt = max(n.lastAt, from+n.Delay+time.Duration(l.rand.Int64N(int64(n.Jitter)+1)))
	n.queue = append(n.queue, deliver)
	epoch, mended := l.epoch, n.mended
	l.clock.At(n.lastAt, func() {
		if l.epoch == epoch && n.mended == mended {
			n.ripe++
			l.release(n)
		}
	})
}

// release delivers the frames whose delay has passed, unless the lane is stalled.
func (l *Link) release(n *lane) {
	for len(n.queue) > 0 && n.Stalls == 0 && n.ripe > 0 {
		deliver := n.queue[0]
		n.queue, n.ripe = n.queue[1:], n.ripe-1
		deliver()
	}
}

func (l *Link) ended() {
	if l.shaping != nil {
		l.epoch++
		l.up, l.down = lane{Shape: l.up.Shape, own: l.up.own}, lane{Shape: l.down.Shape, own: l.down.own}
	}
}

var errPartitioned = errors.New("the link is partitioned")

// Dial implements device.Link.
func (l *Link) Dial() {
	if l.shaping == nil || (l.cuts == 0 && l.opening == 0) {
		l.Transport.Dial()
		return
	}
	epoch, cut := l.epoch, l.cuts > 0
	l.clock.After(l.opening, func() {
		switch {
		case l.epoch != epoch:
		case cut || l.cuts > 0:
			l.peer.Closed(errPartitioned)
		default:
			l.Transport.Dial()
		}
	})
}

// Send implements device.Link.
func (l *Link) Send(frame []byte) {
	if l.shaping == nil || l.up.clear() {
		l.Transport.Send(frame)
		return
	}
	l.enqueue(&l.up, l.up.carry(len(frame), l.clock.Now), func() { l.Transport.Send(frame) })
}

// Close implements device.Link.
func (l *Link) Close(how device.Ending) {
	l.ended()
	l.Transport.Close(how)
}

// Opened implements device.Peer.
func (l *Link) Opened() {
	if l.shaping != nil {
		l.pace()
	}
	l.peer.Opened()
}

// Receive implements device.Peer.
func (l *Link) Receive(frame []byte) {
	if l.shaping == nil || l.down.clear() {
		l.peer.Receive(frame)
		return
	}
	through := l.down.carry(len(frame), l.clock.Now)
	if through > l.clock.Now {
		l.pace()
		l.clock.At(through, l.pace)
	}
	frame = bytes.Clone(frame)
	l.enqueue(&l.down, through, func() { l.peer.Receive(frame) })
}

// Closed implements device.Peer.
func (l *Link) Closed(err error) {
	closed := func() {
		l.ended()
		l.peer.Closed(err)
	}
	if l.shaping == nil || l.down.clear() {
		closed()
	} else {
		l.enqueue(&l.down, l.clock.Now, closed)
	}
}

// Mute keeps the connection open, but passes nothing more to the device. It is for when the run has stopped recording what the device sees.
func (l *Link) Mute() { l.peer = deaf{} }

type deaf struct{}

func (deaf) Opened()        {}
func (deaf) Receive([]byte) {}
func (deaf) Closed(error)   {}
