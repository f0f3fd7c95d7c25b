package virtual

import (
	"time"

	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/load/device"
)

// Every link is the same before faults shape it.
const (
	linkLatency = 250 * time.Microsecond
	timePerByte = 8 * time.Nanosecond // 1 Gbit/s
	// socketBuffers is the bytes that the two kernels' buffers hold between the relay's queue and a reader that has stopped.
	socketBuffers = 4 << 20
	// halfOpen is how long a relay keeps a connection that its device has abandoned.
	halfOpen = 30 * time.Second
)

var (
	errRefused error = cause.NoListener
	errClosed  error = cause.Reset
)

// transport is a device's link to the virtual relay. It has one connection at a time.
type transport struct {
	engine *Engine
	peer   device.Peer
	conn   *conn
}

// conn is an ordered byte stream each way.
type conn struct {
	engine *Engine
	owner  *transport // nil once the device has let go
	rules  *relay.Conn
	id     uint32

	held, dirty, busy bool
	closing           bool // the relay's close is on its way
	buffered          int
	holds             uint32        // how often the device has stopped reading
	heardAt           time.Duration // when the relay last had a frame
	downAt, upAt      time.Duration // when the newest frame each way arrives
	unread            [][]byte      // a nil frame is the relay's close
	inbound           [][]byte      // a nil frame is the device's close
}

// flight is a frame on a link.
type flight struct {
	at    time.Duration
	conn  *conn
	frame []byte
	up    bool
}

// flights queues the frames that arrive in the order in which they were sent, as nearly all do. Only the others need a timer, which costs more.
type flights struct {
	queue []flight
	head  int
}

func (f *flights) next() time.Duration {
	if f.head == len(f.queue) {
		return clock.Never
	}
	return f.queue[f.head].at
}

func (f *flights) pop() flight {
	first := f.queue[f.head]
	f.queue[f.head] = flight{}
	f.head++
	if f.head == len(f.queue) || (f.head > 4096 && f.head > len(f.queue)/2) {
		n := copy(f.queue, f.queue[f.head:])
		clear(f.queue[max(n, f.head):])
		f.queue, f.head = f.queue[:n], 0
	}
	return first
}

// send puts a frame on the link. last is when the previous frame in that direction arrives, and this one arrives after it.
func (c *conn) send(frame []byte, up bool, last *time.Duration) {
	e := c.engine
	*last = max(*last, e.clock.Now+linkLatency) + timePerByte*time.Duration(len(frame)+1)
	f, q := flight{*last, c, frame, up}, &e.flights
	if q.head == len(q.queue) || q.queue[len(q.queue)-1].at <= f.at {
		q.queue = append(q.queue, f)
	} else {
		e.clock.At(f.at, f.land)
	}
}

func (f flight) land() {
	c := f.conn
	c.engine.history.add(f.at, c.id, f.frame)
	switch {
	case f.up:
		c.inbound, c.heardAt = append(c.inbound, f.frame), f.at
		c.engine.server.serve(c)
	case c.owner == nil:
	case c.held || len(c.unread) > 0:
		c.unread = append(c.unread, f.frame)
	default:
		c.read(f.frame)
	}
}

func (c *conn) read(frame []byte) {
	t := c.owner
	if frame == nil {
		t.conn, c.owner = nil, nil
		t.peer.Closed(errClosed)
		return
	}
	wasFull := c.buffered >= c.engine.cfg.SocketBuffers
	c.buffered -= len(frame)
	t.peer.Receive(frame)
	if wasFull {
		c.wake()
		c.engine.server.write()
	}
}

// wake notes that the relay has something for this connection.
func (c *conn) wake() {
	if s := &c.engine.server; !c.dirty {
		c.dirty, s.dirty = true, append(s.dirty, c)
	}
}

// connect returns a new connection, and calls arrived when its request for a WebSocket reaches a relay that is not paused.
func (e *Engine) connect(owner *transport, arrived func(*conn)) *conn {
	e.conns++
	c := &conn{engine: e, owner: owner, id: e.conns}
	e.clock.After(4*linkLatency, func() { e.server.whenRunning(func() { arrived(c) }) })
	return c
}

// Dial implements device.Link.
func (t *transport) Dial() {
	t.conn = t.engine.connect(t, func(c *conn) {
		if c.owner == nil {
			return
		}
		if err := t.engine.server.accept(c); err != nil {
			t.conn, c.owner = nil, nil
			t.peer.Closed(err)
		} else {
			t.peer.Opened()
		}
	})
}

// Knock implements chaos.Transport.
func (t *transport) Knock() {
	t.engine.connect(nil, func(c *conn) {
		if s := &t.engine.server; s.accept(c) == nil {
			s.close(c)
		}
	})
}

// Send implements device.Link.
func (t *transport) Send(frame []byte) {
	if c := t.conn; c != nil {
		c.send(frame, true, &c.upAt)
	}
}

// textMessage stands for any text message on a link. The server knows it by its address.
var textMessage = []byte("text")

// SendText implements chaos.Transport.
func (t *transport) SendText() { t.Send(textMessage) }

// SendUnfinished implements chaos.Transport. A link carries only whole messages, so the hub gets the start as one.
func (t *transport) SendUnfinished(size int, _ bool) { t.Send(make([]byte, size)) }

// Close implements device.Link.
func (t *transport) Close(how device.Ending) {
	c := t.conn
	if c == nil {
		return
	}
	t.conn, c.owner, c.unread = nil, nil, nil
	if how == device.Abandon {
		t.engine.clock.After(halfOpen, func() { c.send(nil, true, &c.upAt) })
	} else {
		c.send(nil, true, &c.upAt)
	}
}

// Hold implements chaos.Transport.
func (t *transport) Hold(held bool) {
	c := t.conn
	if c == nil || c.held == held {
		return
	}
	c.held = held
	if held {
		c.holds++
		t.engine.server.watchSilence(c)
		return
	}
	t.engine.clock.After(0, func() {
		for !c.held && len(c.unread) > 0 {
			frame := c.unread[0]
			c.unread = c.unread[1:]
			c.read(frame)
		}
	})
}

// Congested implements chaos.Transport. A virtual link takes everything at once.
func (*transport) Congested() bool { return false }
