package relay

import (
	"slices"
	"time"

	"wealdsim/sim/internal/protocol/wire"
)

// The bounds of a connection's one send queue.
const (
	queueFrames   = wire.QueueFrames
	queueBytes    = 8 << 20
	frameOverhead = 256
)

// LingerLimit is how long a connection that the hub has ended may take to drain. Whatever accepts connections applies it.
const LingerLimit = 5 * time.Second

// Conn is one connection.
type Conn struct {
	hub  *Hub
	wake func()

	queue       [][]byte
	head, bytes int
	replay      *replay
	owed        int // subscriptions that are owed a notice
	version     uint16
	stage       stage
	ending      bool
	closed      bool

	workspace     int
	place         int // its position in Hub.inside, from 1, or 0 until it is let in
	key           wire.ID
	handshake     *handshake
	subscriptions []*Subscriber
	budgets       []window
}

// window counts the frames of one type against their budget, for 60 s from the first of them.
type window struct {
	opened int64 // ms
	used   int32
	tag    uint8 // of the frames that it counts
}

// Spend counts a frame against the connection's budget for frames of that type, and reports whether it is within it.
func (c *Conn) Spend(kind wire.Frame, budget int, now time.Time) bool {
	tag := wire.Tag(kind)
	i := slices.IndexFunc(c.budgets, func(w window) bool { return w.tag == tag })
	if i < 0 {
		i, c.budgets = len(c.budgets), append(c.budgets, window{tag: tag})
	}
	w, ms := &c.budgets[i], now.UnixMilli()
	if w.used == 0 || ms-w.opened >= time.Minute.Milliseconds() {
		w.opened, w.used = ms, 0
	}
	w.used++
	return int(w.used) <= budget
}

// Version is the protocol version that the connection speaks.
func (c *Conn) Version() uint16 { return c.version }

// Key is the device's public key.
func (c *Conn) Key() wire.ID { return c.key }

// OverBudget is the refusal of a frame past a limit for each minute.
func OverBudget(limit int) wire.Error { return wire.RateLimited.After(60).Stating(limit) }

// Admitted reports whether the handshake is done.
func (c *Conn) Admitted() bool { return c.stage == admitted }

// Workspace numbers the connection's workspace, from 1.
func (c *Conn) Workspace() int { return c.workspace }

// Ending reports whether the connection is to be closed once its queue is sent.
func (c *Conn) Ending() bool { return c.ending }

// Queued is how many frames wait to be sent.
func (c *Conn) Queued() int { return len(c.queue) - c.head }

// Filling reports whether the queue is long enough that it should be written without delay. It turns true long before any profile would shed a frame.
func (c *Conn) Filling() bool { return c.Queued() >= queueFrames/8 || c.bytes >= queueBytes/128 }

// Offer queues a frame if the queue stays within that many frames and bytes.
func (c *Conn) Offer(frame []byte, frames, bytes int) bool {
	cost := len(frame) + frameOverhead
	if c.ending || c.Filled() >= frames || c.bytes+cost > bytes {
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
	c.head++
	if c.head == len(c.queue) {
		c.queue, c.head = c.queue[:0], 0
	}
	if !c.replayed(frame) {
		c.bytes -= len(frame) + frameOverhead
	}
	h.Stats.QueuedFrames--
	if c.owed > 0 {
		h.cfg.Profile.Room(c)
	}
	return frame
}

// Reply queues an answer. One that does not fit ends the connection.
func (c *Conn) Reply(f wire.Frame) { c.ReplyWith(wire.Encode(f)) }

// ReplyWith is Reply for a frame that is encoded already.
func (c *Conn) ReplyWith(frame []byte) {
	if !c.Offer(frame, queueFrames, queueBytes) {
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

// End marks the connection for closing. Its further frames are ignored, and nothing more is queued for it.
func (c *Conn) End() {
	if !c.ending {
		c.ending = true
		c.Unsubscribe()
		c.wake()
	}
}
