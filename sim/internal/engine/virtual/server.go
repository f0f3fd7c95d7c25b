package virtual

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic/kinds"
	"wealdsim/sim/internal/model/machine"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

var errDatabaseDown = errors.New("the database is down")

// server is the relay's process.
type server struct {
	engine *Engine
	hub    *relay.Hub
	rules  relay.Rules
	conns  map[uint32]*conn
	dirty  []*conn
	work   *work // nil for an ideal relay

	kills, pauses, databasePauses, databaseDown int
	waiting                                     []func() // for a pause to end
	restore                                     func()   // puts back the newest backup
	challenges                                  uint64
}

func (s *server) start() {
	cfg := s.engine.cfg.Hub
	if cfg.Signer == nil {
		cfg.Signer = presence.Checksum{}
	}
	if cfg.Challenge == nil {
		cfg.Challenge = func() []byte {
			s.challenges++
			return binary.BigEndian.AppendUint64(make([]byte, 24, 32), s.challenges)
		}
	}
	s.hub, s.conns = kinds.Hub(cfg), map[uint32]*conn{}
	s.rules = s.hub
	if s.engine.cfg.Start != nil {
		s.rules = s.engine.cfg.Start(s.hub)
	}
	if ticker, ok := s.rules.(relay.Ticker); ok {
		s.tick(s.hub, ticker)
	}
	if m := s.engine.cfg.Machine; m != nil {
		s.work = &work{machine.New(*m, &s.engine.clock), s.hub, float64(s.engine.cfg.Plan.Scenario.Writers.Size)}
	}
}

// tick lets time pass for a test's rules, for as long as their hub runs.
func (s *server) tick(hub *relay.Hub, rules relay.Ticker) {
	s.engine.clock.After(relay.TickEvery, func() {
		if s.hub != hub {
			return
		}
		if s.pauses+s.kills == 0 {
			rules.Tick(s.engine.clock.Wall())
			s.write()
		}
		s.tick(hub, rules)
	})
}

// watchSilence ends a connection that has stopped reading, once it has failed to answer the ping that a long silence draws.
func (s *server) watchSilence(c *conn) {
	now, heard, holds := s.engine.clock.Now, c.heardAt, c.holds
	_, limit := s.hub.Deadlines()
	ping := now + limit - (now-heard)%limit // the next ping; it answered the earlier ones while it was still reading
	s.engine.clock.At(ping+wire.PongLimit, func() {
		switch {
		case !c.held || c.holds != holds || c.rules == nil:
		case c.heardAt != heard:
			s.watchSilence(c)
		default:
			c.rules.Expel(wire.RateLimited.After(5))
			s.write()
		}
	})
}

// expire ends the connections that a relay would have timed out while the generator was frozen for that long.
func (s *server) expire(silence time.Duration) {
	handshake, idle := s.hub.Deadlines()
	for _, id := range slices.Sorted(maps.Keys(s.conns)) {
		c := s.conns[id].rules
		if silence > idle+wire.PongLimit || (!c.Admitted() && silence > handshake) {
			c.Expel(wire.RateLimited.After(5))
		}
	}
	s.write()
}

func (s *server) whenRunning(f func()) {
	if s.pauses > 0 {
		s.waiting = append(s.waiting, func() { s.whenRunning(f) })
	} else {
		f()
	}
}

func (s *server) accept(c *conn) error {
	if s.kills > 0 {
		return errRefused
	}
	if limit := s.engine.cfg.Hub.MaxConnections; limit > 0 &&
		(s.hub.Stats.Connections >= limit || (s.hub.Strangers() >= max(limit/4, 1) && !s.engine.cfg.AnyStrangers)) {
		return device.ErrFull
	}
	c.rules, s.conns[c.id] = s.rules.Open(c.wake), c
	handshake, _ := s.hub.Deadlines()
	s.engine.clock.After(handshake, func() {
		s.whenRunning(func() {
			if c.rules != nil && !c.rules.Admitted() && !c.busy {
				c.rules.Expel(wire.RateLimited.After(5))
				s.write()
			}
		})
	})
	return nil
}

// serve handles a connection's frames one at a time.
func (s *server) serve(c *conn) {
	for !c.busy && len(c.inbound) > 0 {
		frame := c.inbound[0]
		c.inbound[0] = nil
		if len(c.inbound) == 1 {
			c.inbound = c.inbound[:0]
		} else {
			c.inbound = c.inbound[1:]
		}
		if s.work == nil && s.pauses+s.databasePauses == 0 {
			s.handle(c, frame)
			continue
		}
		c.busy = true
		s.later(c, frame)
	}
}

// later handles a frame once the relay and its database run, and have spent their time on it.
func (s *server) later(c *conn, frame []byte) {
	if s.pauses+s.databasePauses > 0 {
		s.waiting = append(s.waiting, func() { s.later(c, frame) })
		return
	}
	next := func() {
		c.busy = false
		s.serve(c)
	}
	if s.work == nil || c.rules == nil {
		s.handle(c, frame)
		next()
		return
	}
	s.work.on(c.rules, frame, func(served bool) {
		s.whenRunning(func() {
			if served {
				s.work.fetch(s.handle(c, frame), next)
				return
			}
			s.refuse(c)
			next()
		})
	})
}

// refuse answers a frame for which the pool had no connection.
func (s *server) refuse(c *conn) {
	if c.rules != nil && c.rules.Admitted() {
		c.rules.Refuse(wire.Backpressure)
	} else if c.rules != nil {
		c.rules.Expel(wire.Backpressure)
	}
	s.write()
}

// handle gives a frame to the hub's rules. It returns how many stored frames they queued for the connection, not counting the answer.
func (s *server) handle(c *conn, frame []byte) (fetched int) {
	if c.rules == nil {
		return 0
	}
	conn, before := c.rules, c.rules.Queued()
	if frame == nil {
		s.close(c)
	} else if len(frame) > 0 && &frame[0] == &textMessage[0] {
		conn.Expel(wire.Malformed)
	} else if w := s.rules.Receive(conn, frame, s.engine.clock.Wall()); w != nil {
		err := errDatabaseDown
		if s.databaseDown == 0 {
			err = s.engine.cfg.Hub.Store.Append([]*relay.Write{w})
		}
		s.rules.Stored(w, err)
	}
	fetched = max(conn.Queued()-before-1, 0)
	s.write()
	return fetched
}

// write moves frames from the queues that have any into the sockets that have room.
func (s *server) write() {
	if s.pauses > 0 {
		return
	}
	for i := 0; i < len(s.dirty); i++ {
		c := s.dirty[i]
		for c.rules != nil && c.buffered < s.engine.cfg.SocketBuffers {
			frame := s.rules.Next(c.rules)
			if frame == nil {
				break
			}
			c.buffered += len(frame)
			c.send(frame, false, &c.downAt)
		}
		c.dirty = false
		switch {
		case c.rules == nil || !c.rules.Ending():
		case c.rules.Queued() == 0:
			s.close(c)
		case !c.closing:
			c.closing = true
			s.engine.clock.After(relay.LingerLimit, func() { s.close(c) })
		}
	}
	clear(s.dirty)
	s.dirty = s.dirty[:0]
}

func (s *server) close(c *conn) {
	if c.rules != nil {
		s.rules.Close(c.rules)
		c.rules = nil
		delete(s.conns, c.id)
		c.send(nil, false, &c.downAt)
	}
}
