package socket

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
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

// conn is one connection. It has a goroutine that reads, and another only while there is something to write.
type conn struct {
	transport *transport
	ws        *websocket.Conn
	stream    *stream
	gate      atomic.Pointer[chan struct{}] // set while reading is held

	mu      sync.Mutex
	out     [][]byte
	writing bool
	then    func() // what ends the connection once out is written
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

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

func (c *conn) dialed(ws *websocket.Conn, stream *stream, err error) {
	t := c.transport
	switch {
	case err != nil:
		c.lost(err)
	case t.conn != c:
		_ = ws.CloseNow()
	default:
		c.ws, c.stream = ws, stream
		t.loop.conns[c] = struct{}{}
		// A new goroutine starts with a small stack, which dialling has outgrown.
		t.loop.engine.running.Add(1)
		go c.read()
		t.peer.Opened()
	}
}

func (c *conn) lost(err error) {
	if t := c.transport; t.conn == c {
		t.conn = nil
		t.peer.Closed(err)
	}
}

func (c *conn) read() {
	l := c.transport.loop
	defer l.engine.running.Done()
	var err error
	for err == nil {
		if gate := c.gate.Load(); gate != nil {
			<-*gate
		}
		err = c.readFrame(l)
	}
	_ = c.ws.CloseNow()
	l.post(event{do: func() {
		delete(l.conns, c)
		c.lost(err)
	}})
}

// readFrame uses no context that can end, since that would close the connection under the library.
func (c *conn) readFrame(l *loop) error {
	kind, r, err := c.ws.Reader(context.Background())
	if err != nil {
		return err
	}
	frame := buffers.Get().(*bytes.Buffer)
	frame.Reset()
	_, err = frame.ReadFrom(r)
	switch {
	case kind != websocket.MessageBinary || errors.Is(err, websocket.ErrMessageTooBig):
		return device.ErrOversize
	case err != nil:
		return err
	case !l.post(event{conn: c, frame: frame}):
		return context.Canceled
	}
	return nil
}

// Send implements device.Link.
func (t *transport) Send(frame []byte) {
	if c := t.conn; c != nil && c.ws != nil {
		c.queue(frame, nil)
	}
}

func (c *conn) queue(frame []byte, then func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.then = then; frame != nil {
		c.out = append(c.out, frame)
	}
	if !c.writing {
		c.writing = true
		c.transport.loop.engine.running.Go(c.write)
	}
}

func (c *conn) write() {
	for {
		c.mu.Lock()
		frames, then := c.out, c.then
		c.out, c.writing = nil, len(frames) > 0
		c.mu.Unlock()
		if len(frames) == 0 {
			if then != nil {
				then()
			}
			return
		}
		for _, frame := range frames {
			// The reader reports a broken connection, after whatever can still be read from it.
			_ = c.ws.Write(context.Background(), websocket.MessageBinary, frame)
		}
	}
}

// Hold implements chaos.Transport.
func (t *transport) Hold(held bool) {
	if t.conn != nil {
		t.conn.hold(held)
	}
}

func (c *conn) hold(held bool) {
	if gate := c.gate.Load(); held && gate == nil {
		c.gate.Store(new(make(chan struct{})))
	} else if !held && gate != nil {
		c.gate.Store(nil)
		close(*gate)
	}
}

// Close implements device.Link.
func (t *transport) Close(how device.Ending) {
	c := t.conn
	if t.conn = nil; c == nil || c.ws == nil {
		return
	}
	if c.hold(how == device.Abandon); how == device.Reset {
		c.reset()
		return
	}
	wait := lastWords
	switch how {
	case device.Abandon:
		wait = halfOpen
	case device.ResetMidFrame:
		// A masked binary frame that announces 100 bytes and brings 20.
		c.queue(nil, func() {
			_, _ = c.stream.Write(append([]byte{0x82, 0x80 | 100}, make([]byte, 4+20)...))
			c.reset()
		})
	default:
		c.queue(nil, func() { _ = c.stream.Close() })
	}
	t.loop.clock.After(wait, c.end)
}

func (c *conn) reset() {
	_ = c.stream.tcp.SetLinger(0)
	_ = c.stream.Close()
}

// end closes the connection however things stand. Only the loop may call it.
func (c *conn) end() {
	c.reset()
	c.hold(false)
}
