package relay

import "wealdsim/sim/internal/protocol/wire"

// replay tracks the queued frames that answer a SUB. They keep their order in the queue, but do not count against
// its limits, because a real relay would read them from its database only as room is made.
type replay struct {
	logs   [][][]byte // what is left of each, in the order of the queue
	frames int
}

// Replay queues a log of frames, however long it is. Nobody may change them afterwards.
func (c *Conn) Replay(log [][]byte) {
	if len(log) == 0 || c.ending {
		return
	}
	if c.replay == nil {
		c.replay = &replay{}
	}
	c.replay.logs, c.replay.frames = append(c.replay.logs, log), c.replay.frames+len(log)
	c.queue = append(c.queue, log...)
	c.hub.Stats.QueuedFrames += len(log)
	c.wake()
}

// replyInTurn queues an answer behind the backlog, without counting it against the queue's limits.
// It falls back to ReplyWith if the answer is large, or if more are waiting than a device's groups can need.
func (c *Conn) replyInTurn(frame []byte) {
	const smallAnswer = 16 << 10
	if c.Queued() == 0 || len(frame) > smallAnswer || (c.replay != nil && len(c.replay.logs) >= 3*wire.MaxGroups) {
		c.ReplyWith(frame)
		return
	}
	c.Replay([][]byte{frame})
}

// Filled is how many queued frames count against the queue's limit, which those of a replay do not.
func (c *Conn) Filled() int {
	if c.replay == nil {
		return c.Queued()
	}
	return c.Queued() - c.replay.frames
}

// replayed reports whether a frame that has just left the queue is the next one of a replay, and if so crosses it off.
func (c *Conn) replayed(frame []byte) bool {
	r := c.replay
	if r == nil || len(frame) == 0 || &r.logs[0][0][0] != &frame[0] {
		return false
	}
	r.logs[0], r.frames = r.logs[0][1:], r.frames-1
	if len(r.logs[0]) == 0 {
		r.logs = r.logs[1:]
	}
	if r.frames == 0 {
		c.replay = nil
	}
	return true
}
