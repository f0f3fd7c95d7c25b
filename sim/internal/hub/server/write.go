package server

import (
	"runtime"
	"time"

	"wealdsim/sim/internal/engine/framing"
)

const (
	// oneWrite is about how much leaves a queue for a single write to the socket.
	oneWrite = 32 << 10
	// perWriter is how many connections must be ready for each writer before another starts.
	perWriter = 64
	// yieldEvery is how many writes a writer makes before it lets readers and the store have its processor.
	yieldEvery = 64
)

// writers are the few goroutines that work through outbound, with writes that never block.
type writers struct {
	running int
	spare   []byte      // the buffer of the last writer that ended, for the next one to use
	alarm   *time.Timer // set during a rest between rounds, to start writers at its end
}

// wake is called by the rules, with the server's lock held.
func (c *conn) wake() {
	s := c.server
	if !c.writing && !s.stopped && s.outbound.add(c) {
		s.startWriter()
	}
}

// answer marks a connection as waiting for an answer, so that its queue is written even during a rest.
func (c *conn) answer() {
	c.answered = true
	c.wake()
}

// startWriter starts another writer if there is work that the running ones will not soon get to.
func (s *Server) startWriter() {
	o, w := &s.outbound, &s.writers
	ready := o.waiting.len()
	if w.alarm != nil {
		ready = o.hurried.len() + o.pressing.len()
	}
	if ready > perWriter*w.running && (w.running == 0 || w.running < s.processors) && !s.stopped {
		w.running++
		s.running.Go(s.writeLoop)
	}
}

// rest sets the alarm for the next round.
func (s *Server) rest() {
	s.writers.alarm = time.AfterFunc(time.Until(s.outbound.due), func() {
		s.locked(func() {
			s.writers.alarm = nil
			for range s.processors {
				s.startWriter()
			}
		})
	})
}

func (s *Server) writeLoop() {
	o, w := &s.outbound, &s.writers
	var frames [][]byte
	s.mu.Lock()
	defer s.mu.Unlock()
	batch := w.spare
	w.spare = nil
	for c, n := o.next(time.Now), 1; c != nil; c, n = o.next(time.Now), n+1 {
		if c.writing {
			continue // it is woken again when that write ends
		}
		c.writing, frames = true, frames[:0]
		for size := 0; size < oneWrite; {
			frame := s.Rules.Next(c.rules)
			if frame == nil {
				c.answered = false
				break
			}
			frames, size = append(frames, frame), size+len(frame)
		}
		s.mu.Unlock()
		batch = batch[:0]
		for _, frame := range frames {
			batch = framing.Append(batch, frame)
		}
		if len(batch) > 0 {
			_, _ = c.stream.Write(batch) // the reader finds a broken connection
		}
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
	w.running--
	w.spare = batch
	if o.waiting.len() > 0 && w.alarm == nil {
		s.rest()
	}
}

func (c *conn) wrote() {
	c.writing = false
	if c.rules.Queued() > 0 {
		c.wake()
	} else if c.rules.Ending() {
		_ = c.stream.Close()
	}
}
