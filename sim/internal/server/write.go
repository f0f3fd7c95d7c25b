package server

import (
	"runtime"

	"wealdsim/sim/internal/framing"
)

const (
	// oneWrite is about how much leaves a queue for a single write to the socket.
	oneWrite = 32 << 10
	// crowd is how many connections must be waiting before their order matters.
	crowd = 256
	// yieldEvery is how many writes a writer makes before it lets readers and the store have its processor.
	yieldEvery = 64
)

// outbound is the connections that have something to send, in the order in
// which they got it. A few goroutines work through it with writes that never block.
type outbound struct {
	waiting []*conn
	head    int
	// hurried are written next. They keep their places in waiting too.
	hurried []*conn
	writers int
	spare   []byte // the last writer's buffer, for the next
}

// next returns the connection whose turn it is, or nil.
func (o *outbound) next() (c *conn) {
	if len(o.hurried) > 0 {
		c, o.hurried = o.hurried[0], o.hurried[1:]
	} else if o.head < len(o.waiting) {
		c = o.waiting[o.head]
		o.waiting[o.head], c.waiting = nil, false
		o.head++
	}
	return c
}

// hurry spares an ack the wait for a whole round of other connections' beats.
func (o *outbound) hurry(c *conn) {
	if c.waiting && len(o.waiting)-o.head > crowd {
		o.hurried = append(o.hurried, c)
	}
}

// wake is called by the rules, with the server's lock held.
func (c *conn) wake() {
	s, o := c.server, &c.server.outbound
	if c.waiting || c.writing || s.stopped {
		return
	}
	c.waiting = true
	if o.head > 0 && len(o.waiting) == cap(o.waiting) {
		n := copy(o.waiting, o.waiting[o.head:])
		clear(o.waiting[n:])
		o.waiting, o.head = o.waiting[:n], 0
	}
	o.waiting = append(o.waiting, c)
	if o.writers == 0 || (len(o.waiting)-o.head > 64*o.writers && o.writers < runtime.GOMAXPROCS(0)) {
		o.writers++
		s.running.Go(s.writeLoop)
	}
}

func (s *Server) writeLoop() {
	o := &s.outbound
	var frames [][]byte
	s.mu.Lock()
	defer s.mu.Unlock()
	batch := o.spare
	o.spare = nil
	for c, n := o.next(), 1; c != nil; c, n = o.next(), n+1 {
		if c.writing {
			continue // it is woken again when that write ends
		}
		c.writing, frames = true, frames[:0]
		for size := 0; size < oneWrite; {
			frame := s.Rules.Next(c.rules)
			if frame == nil {
				break
			}
			frames, size = append(frames, frame), size+len(frame)
		}
		s.mu.Unlock()
		batch = batch[:0]
		for _, frame := range frames {
			batch = framing.Append(batch, frame)
		}
		_, _ = c.stream.Write(batch) // the reader finds a broken connection
		draining := c.stream.Draining()
		if n%yieldEvery == 0 {
			runtime.Gosched()
		}
		s.mu.Lock()
		if draining == nil {
			c.wrote()
			continue
		}
		// The socket is full. The connection waits by itself, and its queue fills behind it.
		s.running.Go(func() {
			<-draining
			s.locked(c.wrote)
		})
	}
	o.writers--
	o.spare = batch
}

func (c *conn) wrote() {
	c.writing = false
	if c.rules.Queued() > 0 {
		c.wake()
	} else if c.rules.Ending() {
		_ = c.stream.Close()
	}
}
