package relay

import (
	"time"

	"wealdsim/sim/internal/wire"
)

// The bounds of a connection's one send queue.
const (
	queueFrames   = 256
	queueBytes    = 8 << 20
	frameOverhead = 256
)

// Conn is one connection.
type Conn struct {
	hub  *Hub
	wake func()

	queue       [][]byte
	head, bytes int
	owed        int // subscriptions that are owed a notice
	version     uint16
	stage       stage
	ending      bool
	closed      bool

	workspace            int
	key                  wire.ID
	handshake            *handshake
	subscriptions        []*Subscriber
	beats, subs, answers window
}

// window is a budget for 60 s from its first use.
type window struct {
	opened int64 // ms
	used   int
}

func (w *window) spend(budget int, now time.Time) bool {
	if ms := now.UnixMilli(); w.used == 0 || ms-w.opened >= time.Minute.Milliseconds() {
		*w = window{opened: ms}
	}
	w.used++
	return w.used <= budget
}

func overBudget(limit int) wire.Error { return wire.RateLimited.After(60).Stating(limit) }

// Admitted reports whether the handshake is done.
func (c *Conn) Admitted() bool { return c.stage == admitted }

// Workspace numbers the connection's workspace, from 1.
func (c *Conn) Workspace() int { return c.workspace }

// Ending reports whether the connection is to be closed once its queue is sent.
func (c *Conn) Ending() bool { return c.ending }

// Queued is how many frames wait to be sent.
func (c *Conn) Queued() int { return len(c.queue) - c.head }

// Offer queues a frame if the queue stays within that many frames and bytes.
func (c *Conn) Offer(frame []byte, frames, bytes int) bool {
	cost := len(frame) + frameOverhead
	if c.ending || c.Queued() >= frames || c.bytes+cost > bytes {
		return false
	}
	if len(c.queue) == cap(c.queue) && c.head > 0 {
		n := copy(c.queue, c.queue[c.head:])
		clear(c.queue[n:])
		c.queue, c.head = c.queue[:n], 0
	}
	c.queue, c.bytes = append(c.queue, frame), c.bytes+cost
	c.hub.Stats.QueuedFrames++
	c.wake()
	return true
}

// Next implements Rules.
func (h *Hub) Next(c *Conn) []byte {
	if c.Queued() == 0 {
		return nil
	}
	frame := c.queue[c.head]
	c.queue[c.head] = nil
	if c.head++; c.head == len(c.queue) {
		c.queue, c.head = c.queue[:0], 0
	}
	c.bytes -= len(frame) + frameOverhead
	h.Stats.QueuedFrames--
	if c.owed > 0 {
		h.cfg.Profile.Room(c)
	}
	return frame
}

// Reply queues an answer. One that does not fit ends the connection.
func (c *Conn) Reply(f wire.Frame) {
	if !c.Offer(wire.Encode(f), queueFrames, queueBytes) {
		c.End()
	}
}

// Refuse answers with an error. The connection stays.
func (c *Conn) Refuse(e wire.Error) {
	c.hub.Stats.Refusals[e.Class+"/"+e.Code]++
	c.Reply(e)
}

// complain is Refuse for a frame that could not be read, whose error is dropped if it does not fit.
func (c *Conn) complain(e wire.Error) {
	c.hub.Stats.Refusals[e.Class+"/"+e.Code]++
	c.Offer(wire.Encode(e), queueFrames, queueBytes)
}

// Expel answers with an error and ends the connection.
func (c *Conn) Expel(e wire.Error) {
	c.Refuse(e)
	c.End()
}

// End stops the connection from being heard or offered anything more.
func (c *Conn) End() {
	if !c.ending {
		c.ending = true
		c.unsubscribe()
		c.wake()
	}
}
