package socket

import (
	"time"

	"wealdsim/sim/internal/engine/framing"
	"wealdsim/sim/internal/load/device"
)

const (
	// halfOpen is how long an abandoned connection stays open.
	halfOpen = 30 * time.Second
	// lastWords is how long a device that hangs up waits for its queued frames to leave.
	lastWords = 2 * time.Second
	// congestedAt is how much may wait for one socket, and allCongestedAt for all of a loop's, before devices hold back.
	congestedAt, allCongestedAt = 4 << 20, 128 << 20
)

// transport is a device's end of one connection after another. Only the loop calls its methods.
type transport struct {
	loop      *loop
	peer      device.Peer
	conn      *conn
	session   session
	workspace int32
	// probing is set for every device of a probe, and stalls for the one among them that will stop reading.
	probing, stalls bool
}

// Dial implements device.Link.
func (t *transport) Dial() {
	c, l := &conn{transport: t}, t.loop
	t.conn = c
	l.engine.startDial(func() {
		ws, s, err := l.engine.cfg.Dialer.dial(l.engine.ctx, caller{int(t.workspace), t.stalls, &t.session})
		if err == nil {
			s.release(ws)
		}
		if !l.post(event{opened: s, do: func() { c.dialed(s, err) }}) && err == nil {
			_ = s.tcp.Close()
		}
	})
}

// Knock implements chaos.Transport.
func (t *transport) Knock() {
	e := t.loop.engine
	e.startDial(func() { e.cfg.Dialer.knock(e.ctx, int(t.workspace)) })
}

func (c *conn) dialed(s *stream, err error) {
	t := c.transport
	for f, n := range t.loop.engine.cfg.Dialer.rota.takeFailures() {
		t.loop.fleet.AddressFailed(f.Host, f.Address, f.Cause, n)
	}
	switch {
	case err != nil:
		c.lost(err)
	case t.conn != c:
		_ = s.tcp.Close()
	default:
		c.open(s)
	}
}

// Send implements device.Link.
func (t *transport) Send(frame []byte) {
	if c := t.conn; c != nil {
		t.loop.sends++
		c.send(framing.Binary, frame)
	}
}

// SendText implements chaos.Transport.
func (t *transport) SendText() {
	if c := t.conn; c != nil {
		c.send(framing.Text, []byte("hello"))
	}
}

// SendUnfinished implements chaos.Transport.
func (t *transport) SendUnfinished(size int, fragments bool) {
	if c := t.conn; c != nil {
		c.write(framing.Unfinished(size, fragments))
	}
}

// Congested implements chaos.Transport.
func (t *transport) Congested() bool {
	if t.conn == nil || t.conn.port == nil {
		return false
	}
	waiting := t.conn.port.backlog()
	return waiting > congestedAt || (waiting > 0 && t.loop.backlog > allCongestedAt)
}

// Hold implements chaos.Transport.
func (t *transport) Hold(held bool) {
	if t.conn != nil {
		t.conn.hold(held)
	}
}

// Close implements device.Link.
func (t *transport) Close(how device.Ending) {
	c := t.conn
	if t.conn = nil; c == nil || c.port == nil {
		return
	}
	if how == device.ResetMidFrame {
		c.write(framing.AppendMasked(nil, framing.Binary, make([]byte, 100))[:26])
	}
	switch how {
	case device.Abandon:
		c.hold(true)
		t.loop.clock.After(halfOpen, func() { c.end(true) })
	case device.Reset:
		c.end(true)
	default:
		c.hold(false)
		c.endOnceWritten(how == device.ResetMidFrame, t.loop.clock.Now+lastWords)
	}
}

// endOnceWritten closes the socket when it has taken all that was sent, or resets it at that deadline.
func (c *conn) endOnceWritten(reset bool, deadline time.Duration) {
	switch clock := &c.transport.loop.clock; {
	case c.port == nil || c.port.backlog() == 0:
		c.end(reset)
	case clock.Now >= deadline:
		c.end(true)
	default:
		clock.After(5*time.Millisecond, func() { c.endOnceWritten(reset, deadline) })
	}
}
