package socket

import (
	"crypto/tls"
	"encoding/binary"
	"errors"
	"time"

	"github.com/coder/websocket"

	"wealdsim/sim/internal/engine/framing"
	"wealdsim/sim/internal/load/device"
)

// maxBacklog is how much may wait for one socket. Devices stop long before it, so only a peer that pings and never reads gets there.
const maxBacklog = 64 << 20

// conn is one connection. It turns a socket's bytes into frames, and back. Only the loop calls its methods.
type conn struct {
	transport *transport
	port      port // nil until the upgrade is done, and once it has ended
	secure    *tls.Conn
	under     *underlay
	reader    framing.Reader
	held      bool
	// resumedAt is when it last went back to reading. No frame can have been received before that.
	resumedAt time.Duration
}

// open takes over a stream that has been upgraded.
func (c *conn) open(s *stream) {
	l := c.transport.loop
	var err error
	if c.port, err = l.poller.adopt(s.tcp, c); err != nil {
		c.lost(Explain(err))
		return
	}
	l.conns[c] = struct{}{}
	if c.under = s.under; c.under != nil {
		c.secure, c.under.Conn, c.under.out = s.Conn.(*tls.Conn), nil, &l.sealed
	}
	c.transport.peer.Opened()
	if err := c.reader.Read(s.unread, c); err != nil {
		c.broke(err)
	} else {
		c.take(nil) // TLS may have read ahead
	}
}

// take handles bytes from the socket.
func (c *conn) take(data []byte) {
	var err error
	if c.secure == nil {
		err = c.reader.Read(data, c)
	} else {
		err = c.decrypt(data)
	}
	if err != nil {
		c.broke(err)
	}
}

func (c *conn) decrypt(data []byte) error {
	l := c.transport.loop
	c.under.in = data
	for c.port != nil {
		n, failed := c.secure.Read(l.plain)
		if err := c.reader.Read(l.plain[:n], c); err != nil {
			return err
		}
		if failed == errDry { //nolint:errorlint // Package tls returns it as it is.
			break
		} else if failed != nil {
			return hungUp(failed)
		}
		// l.plain has room for any record. With no data, TLS is giving up what it read ahead, which may be several.
		if len(data) > 0 && len(c.under.in) == 0 {
			break
		}
	}
	c.flushSealed() // reading can make TLS write, as when it answers a key update
	return nil
}

// Message implements framing.Handler.
func (c *conn) Message(frame []byte) {
	if t := c.transport; t.conn == c {
		t.peer.Receive(frame)
	}
}

// Ping implements framing.Handler.
func (c *conn) Ping(payload []byte) { c.send(framing.Pong, payload) }

func (c *conn) send(op framing.Opcode, payload []byte) {
	l := c.transport.loop
	l.framed = framing.AppendMasked(l.framed[:0], op, payload)
	c.write(l.framed)
}

// write reports no error. Reading finds a broken connection, after whatever can still be read from it.
func (c *conn) write(b []byte) {
	switch {
	case c.port == nil || c.port.backlog() > maxBacklog:
	case c.secure == nil:
		c.port.write(b)
	default:
		_, _ = c.secure.Write(b)
		c.flushSealed()
	}
}

func (c *conn) flushSealed() {
	l := c.transport.loop
	if len(l.sealed) > 0 && c.port != nil {
		c.port.write(l.sealed)
	}
	l.sealed = l.sealed[:0]
}

// hold stops or resumes reading.
func (c *conn) hold(held bool) {
	if c.port != nil && held != c.held {
		c.held, c.resumedAt = held, c.transport.loop.engine.Now()
		c.port.hold(held)
	}
}

// broke ends a connection that the relay has closed, or has sent something unreadable on.
func (c *conn) broke(err error) {
	if websocket.CloseStatus(err) != -1 {
		c.send(framing.Close, binary.BigEndian.AppendUint16(nil, uint16(websocket.StatusNormalClosure)))
	}
	if errors.Is(err, framing.ErrNoFrame) {
		err = device.ErrOversize
	}
	c.end(false)
	c.lost(Explain(err))
}

func (c *conn) lost(err error) {
	if t := c.transport; t.conn == c {
		t.conn = nil
		t.peer.Closed(err)
	}
}

// end closes the socket at once, however things stand.
func (c *conn) end(reset bool) {
	c.flushSealed()
	if c.port != nil {
		c.port.close(reset)
		c.port = nil
		delete(c.transport.loop.conns, c)
	}
}
