package server

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/coder/websocket"

	"wealdsim/sim/internal/engine/spool"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// maxPending bounds the bytes that wait in memory for one socket. It is more than a single write of frames can leave there.
	maxPending = 4 << 20
	// controlFrame is a buffer size that fits any ping, pong or close. The library then writes each in one piece, and no message can land inside it.
	controlFrame = 128
)

// conn is one connection. The server's lock guards all but ws and stream.
type conn struct {
	server *Server
	ws     *websocket.Conn
	stream *spool.Conn
	rules  *relay.Conn

	address      string    // the peer's host, and empty once the handshake is done
	heard, ended time.Time // heard is when it opened, until the handshake is done
	pinged       bool
	waiting      bool // for its turn to be written
	pressing     bool // it has a place among those that are served during a rest
	answered     bool // its queue holds the answer to a frame of its own
	writing      bool
}

// hijacker gives the WebSocket library a spool.Conn in place of the raw socket, so that writes never block.
type hijacker struct {
	http.ResponseWriter
	stream *spool.Conn
}

func (h *hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	raw, rw, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	// The server's own buffers would keep its whole HTTP connection reachable.
	h.stream = spool.New(raw, maxPending)
	early, _ := rw.Peek(rw.Reader.Buffered())
	r := bufio.NewReaderSize(bytes.NewReader(early), max(512, len(early)))
	_, _ = r.Peek(len(early))
	return h.stream, bufio.NewReadWriter(r, bufio.NewWriterSize(h.stream, controlFrame)), nil
}

func (s *Server) upgrade(w http.ResponseWriter, r *http.Request) {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	if !s.reserve(address) {
		w.Header().Set("Retry-After", "5")
		http.Error(w, "at the connection cap", http.StatusServiceUnavailable)
		return
	}
	h := &hijacker{ResponseWriter: w}
	ws, err := websocket.Accept(h, r, nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opening--
	if err != nil {
		s.known(address)
		s.running.Done()
		return
	}
	ws.SetReadLimit(wire.MaxFrame + 1) // one more, so that the rules see that it is too large
	c := &conn{server: s, ws: ws, stream: h.stream, address: address, heard: time.Now()}
	c.rules, s.conns[c] = s.Rules.Open(c.wake), struct{}{}
	if s.stopped {
		_ = c.stream.Close()
	}
	go c.read()
}

func (c *conn) read() {
	s := c.server
	defer s.running.Done()
	for c.readFrame() == nil {
	}
	_ = c.stream.Close()
	_ = c.ws.CloseNow()
	s.locked(func() {
		s.Rules.Close(c.rules)
		delete(s.conns, c)
		if c.address != "" {
			s.known(c.address)
		}
	})
}

func (c *conn) readFrame() error {
	s := c.server
	kind, r, err := c.ws.Reader(context.Background())
	if err != nil {
		return err
	}
	frame, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	now := time.Now()
	var write *relay.Write
	s.mu.Lock()
	queued := c.rules.Queued()
	if kind == websocket.MessageBinary {
		write = s.Rules.Receive(c.rules, frame, now)
	} else {
		c.rules.Expel(wire.Malformed)
	}
	if c.rules.Queued() > queued {
		c.answer()
	}
	if c.rules.Admitted() {
		c.heard, c.pinged = now, false
		if c.address != "" {
			s.known(c.address)
			c.address = ""
		}
	}
	crowded := c.rules.Queued() > 32
	s.mu.Unlock()
	if write != nil {
		s.commit(c, write)
	} else if crowded {
		runtime.Gosched() // a burst of requests must not outrun the writing of their own answers
	}
	return nil
}

func (c *conn) ping() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*wire.PongLimit)
	defer cancel()
	if c.ws.Ping(ctx) == nil {
		c.server.locked(func() { c.heard, c.pinged = time.Now(), false })
	}
}
