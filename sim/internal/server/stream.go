package server

import (
	"bytes"
	"net"
	"sync"
	"syscall"
)

// stream is the socket under a WebSocket. A write to it never blocks: what the
// socket does not take at once waits in memory, and the writer of frames stops until it has gone.
type stream struct {
	net.Conn
	raw syscall.RawConn
	try func(fd uintptr) bool

	mu       sync.Mutex
	pending  *bytes.Buffer
	corked   bool
	draining chan struct{} // set while a goroutine waits on the socket, and closed after
}

// maxPending is more than a write of frames can leave, so only a peer that pings and never reads gets there.
const maxPending = 4 << 20

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func newStream(c net.Conn) *stream {
	s := &stream{Conn: c}
	if tcp, ok := c.(syscall.Conn); ok {
		s.raw, _ = tcp.SyscallConn() // fails only once closed, and then so does the first read
	}
	s.try = func(fd uintptr) bool {
		s.pending.Next(writeNow(fd, s.pending.Bytes()))
		return true
	}
	return s
}

// Write also takes the library's own pongs, which may come at any time.
func (s *stream) Write(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending == nil {
		s.pending = buffers.Get().(*bytes.Buffer)
	}
	if s.pending.Len() > maxPending {
		return 0, s.Close()
	}
	s.pending.Write(b)
	if !s.corked {
		s.flush()
	}
	return len(b), nil
}

// cork collects what is written, for one write to the socket.
func (s *stream) cork() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.corked = true
}

// uncork returns nil if the socket took everything, or else a channel that is closed once it has.
func (s *stream) uncork() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.corked = false
	s.flush()
	return s.draining
}

func (s *stream) flush() {
	if s.pending == nil || s.draining != nil {
		return
	}
	if s.raw != nil {
		_ = s.raw.Write(s.try)
	}
	if s.pending.Len() > 0 {
		s.draining = make(chan struct{})
		go s.drain()
		return
	}
	s.pending.Reset()
	buffers.Put(s.pending)
	s.pending = nil
}

func (s *stream) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.pending != nil {
		rest := s.pending
		s.pending = nil
		s.mu.Unlock()
		_, _ = s.Conn.Write(rest.Bytes()) // the reader finds a broken connection
		s.mu.Lock()
	}
	close(s.draining)
	s.draining = nil
}
