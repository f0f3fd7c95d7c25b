package server

import (
	"time"

	"wealdsim/sim/internal/hub/relay"
)

const maxBatch = 256

type commit struct {
	author *conn
	write  *relay.Write
	done   chan struct{}
}

// commit returns once the envelope is stored, fanned out and acknowledged.
func (s *Server) commit(author *conn, w *relay.Write) {
	c := &commit{author, w, make(chan struct{})}
	s.writes <- c
	<-c.done
}

// commitLoop stores all the envelopes that are waiting with one flush of the disk.
func (s *Server) commitLoop() {
	for first := range s.writes {
		batch, writes := []*commit{first}, []*relay.Write{first.write}
		for len(batch) < maxBatch && len(s.writes) > 0 {
			c := <-s.writes
			batch, writes = append(batch, c), append(writes, c.write)
		}
		time.Sleep(s.SlowerFlush)
		err := s.Store.Append(writes)
		for _, c := range batch {
			s.locked(func() {
				s.Rules.Stored(c.write, err)
				s.outbound.hurry(c.author)
				c.author.answer()
			})
			close(c.done)
		}
	}
}
