package socket

import (
	"context"
	"time"

	"github.com/coder/websocket"

	"wealdsim/sim/internal/device"
)

const (
	// halfOpen is how long an abandoned connection stays open.
	halfOpen = 30 * time.Second
	// lastWords is how long a hangup waits for its queued frames to leave.
	lastWords = 2 * time.Second
)

// transport is a device's end of one connection after another. Only the loop calls its methods.
type transport struct {
	loop      *loop
	peer      device.Peer
	conn      *conn
	workspace int32
	stalls    bool
}

// conn is one connection.
type conn struct {
	transport *transport
	ws        *websocket.Conn
	stream    *stream
	inbound
}

// Dial implements device.Link.
func (t *transport) Dial() {
	c, l := &conn{transport: t}, t.loop
	t.conn = c
	l.engine.running.Go(func() {
		ws, stream, err := l.engine.cfg.Dialer.dial(l.engine.ctx, int(t.workspace), t.stalls)
		if !l.post(event{opened: stream, do: func() { c.dialed(ws, stream, err) }}) && err == nil {
			_ = stream.Close()
		}
	})
}

// Knock implements chaos.Transport.
func (t *transport) Knock() {
	e := t.loop.engine
	e.running.Go(func() { e.cfg.Dialer.knock(e.ctx, int(t.workspace)) })
}

func (c *conn) dialed(ws *websocket.Conn, stream *stream, err error) {
	t := c.transport
	for f, n := range t.loop.engine.cfg.Dialer.rota.takeFailures() {
		t.loop.fleet.AddressFailed(f.Host, f.Address, f.Cause, n)
	}
	switch {
	case err != nil:
		c.lost(err)
	case t.conn != c:
		_ = ws.CloseNow()
	default:
		c.ws, c.stream = ws, stream
		t.loop.conns[c] = struct{}{}
		c.startReading()
		t.peer.Opened()
	}
}

func (c *conn) lost(err error) {
	if t := c.transport; t.conn == c {
		t.conn = nil
		t.peer.Closed(err)
	}
}

// Send implements device.Link.
func (t *transport) Send(frame []byte) {
	if c := t.conn; c != nil && c.ws != nil {
		c.stream.spool.Cork()
		// The reader reports a broken connection, after whatever can still be read from it.
		_ = c.ws.Write(context.Background(), websocket.MessageBinary, frame)
		c.stream.spool.Uncork()
	}
}

// onceWritten calls then, from any goroutine, when all that was sent has left or the connection has ended.
func (c *conn) onceWritten(then func()) {
	draining := c.stream.spool.Draining()
	if draining == nil {
		then()
		return
	}
	c.transport.loop.engine.running.Go(func() {
		<-draining
		then()
	})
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
	if t.conn = nil; c == nil || c.ws == nil {
		return
	}
	c.hold(how == device.Abandon)
	if c.handOver(); how == device.Reset {
		c.reset()
		return
	}
	wait := lastWords
	switch how {
	case device.Abandon:
		wait = halfOpen
	case device.ResetMidFrame:
		// A masked binary frame that announces 100 bytes and brings 20.
		_, _ = c.stream.Write(append([]byte{0x82, 0x80 | 100}, make([]byte, 4+20)...))
		c.onceWritten(c.reset)
	default:
		c.onceWritten(func() { _ = c.stream.Close() })
	}
	t.loop.clock.After(wait, c.end)
}

func (c *conn) reset() {
	_ = c.stream.tcp.SetLinger(0)
	_ = c.stream.Close()
}

// end closes the connection however things stand. Only the loop may call it.
func (c *conn) end() {
	c.handOver()
	c.reset()
	c.hold(false)
}
