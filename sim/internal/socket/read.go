package socket

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/coder/websocket"

	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/framing"
)

// source is a descriptor that a poller reads.
type source struct {
	raw syscall.RawConn
	// take is handed each read, which it must not keep. No bytes mean the end.
	take func([]byte, error)
	// reading is held by the poller for each read, and for good by whoever takes the source over.
	reading sync.Mutex
	id      int32
}

// inbound is the reading side of a connection. The poller reads it for as long as it brings only
// plain messages. Anything else, and any fault, hands it to the WebSocket library, on a goroutine of its own, for good.
type inbound struct {
	source
	handedOver atomic.Bool
	gate       atomic.Pointer[chan struct{}] // set while reading is held
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (c *conn) startReading() {
	c.raw, _ = c.stream.tcp.SyscallConn() // fails only once closed, and then so does the library's read
	c.take = c.split
	early := len(c.stream.unread) > 0 // the poller would not look at these bytes until more came
	if c.raw == nil || c.stream.secure() || early || c.gate.Load() != nil || !c.transport.loop.poller.watch(&c.source) {
		c.handOver()
	}
}

// split posts the whole messages in what the poller read, and keeps the rest.
func (c *conn) split(data []byte, err error) {
	s, plain := c.stream, len(data) > 0
	held := len(s.unread) > 0
	if s.broken = err; held {
		data = append(s.unread, data...)
	}
	for size := 1; plain && size > 0; data = data[size:] {
		var message []byte
		if message, size, plain = framing.Cut(data); size > 0 {
			frame := buffers.Get().(*bytes.Buffer)
			frame.Reset()
			frame.Write(message)
			c.transport.loop.post(event{conn: c, frame: frame})
			held = false
		}
	}
	// A long message grows in place, so that it is not copied again with each read.
	if s.unread = data; !held {
		s.unread = append([]byte(nil), data...)
	}
	if !plain {
		c.handOver()
	}
}

// handOver may be called from the loop or the poller, any number of times.
func (c *conn) handOver() {
	if l := c.transport.loop; !c.handedOver.Swap(true) {
		if c.id != 0 {
			l.poller.forget(&c.source)
		}
		l.engine.running.Go(c.read)
	}
}

func (c *conn) read() {
	l := c.transport.loop
	c.reading.Lock()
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
		c.lost(Explain(err))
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

// hold stops or resumes reading. Only the loop may call it.
func (c *conn) hold(held bool) {
	if gate := c.gate.Load(); held && gate == nil {
		if c.gate.Store(new(make(chan struct{}))); c.ws != nil {
			c.handOver()
		}
	} else if !held && gate != nil {
		c.gate.Store(nil)
		close(*gate)
	}
}
