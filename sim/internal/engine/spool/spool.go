// Package spool makes writes to a socket that never block, so that one goroutine can write to many.
package spool

import (
	"bytes"
	"cmp"
	"net"
	"sync"
	"syscall"
)

// Conn is a socket under a WebSocket. What the socket does not take at once waits in memory.
type Conn struct {
	net.Conn
	raw   syscall.RawConn
	try   func(fd uintptr) bool
	limit int

	mu       sync.Mutex
	pending  *bytes.Buffer
	leaving  int           // bytes in the write that waits
	draining chan struct{} // set while a goroutine waits on the socket, and closed after
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// New returns a Conn that closes itself once more than limit bytes wait, as they do for a peer that pings and never reads.
func New(c net.Conn, limit int) *Conn {
	s := &Conn{Conn: c, limit: limit}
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
func (s *Conn) Write(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending == nil {
		s.pending = buffers.Get().(*bytes.Buffer)
	}
	if s.pending.Len() > s.limit {
		return 0, cmp.Or(s.Close(), net.ErrClosed)
	}
	s.pending.Write(b)
	s.flush()
	return len(b), nil
}

// Backlog is how many bytes the socket has yet to take.
func (s *Conn) Backlog() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending == nil {
		return s.leaving
	}
	return s.leaving + s.pending.Len()
}

// Draining returns nil if the socket has taken everything, or else a channel that is closed once it has.
func (s *Conn) Draining() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.draining
}

func (s *Conn) flush() {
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

func (s *Conn) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.pending != nil {
		rest := s.pending
		s.pending, s.leaving = nil, rest.Len()
		s.mu.Unlock()
		_, _ = s.Conn.Write(rest.Bytes()) // the reader finds a broken connection
		s.mu.Lock()
	}
	close(s.draining)
	s.draining, s.leaving = nil, 0
}
