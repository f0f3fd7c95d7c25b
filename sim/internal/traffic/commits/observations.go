package commits

import (
	"fmt"
	"time"

	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/traffic"
	"wealdsim/sim/internal/wire"
)

// Commit is one commit that a device of this run has made. Readers of observations must not change it.
type Commit struct {
	Author, Group int
	Message       []byte
	// Seq is meaningful once Numbered is set.
	Seq      uint64
	Numbered bool
	// SentAt is the first transmission, and EchoAt when it came back to its author. Both are clock.Never until they happen.
	Due, SentAt, EchoAt time.Duration
}

// New returns a commit that was due at that time, for a Sent observation.
func New(author, g int, message []byte, due time.Duration) *Commit {
	return &Commit{Author: author, Group: g, Message: message, Due: due, SentAt: clock.Never, EchoAt: clock.Never}
}

// Echoed reports whether its author has had it back, which is how a relay says that it is stored.
func (c *Commit) Echoed() bool { return c.EchoAt != clock.Never }

// Delivered reports whether anyone has had it.
func (c *Commit) Delivered() bool { return c.Numbered }

// Story is its sending and its echo, as a witness tells them.
func (c *Commit) Story() (steps []traffic.Step) {
	if c.SentAt != clock.Never {
		steps = append(steps, traffic.Step{At: c.SentAt, Device: c.Author, What: "sends a commit"})
	}
	if c.Echoed() {
		steps = append(steps, traffic.Step{At: c.EchoAt, Device: c.Author, What: fmt.Sprintf("has it back as commit %d", c.Seq)})
	}
	return steps
}

// These are what a device observes.

// Sent says that a commit has been transmitted, for the first time or again.
type Sent struct{ *Commit }

// Received says that a HANDSHAKE frame has arrived. Its message must not be kept.
type Received struct {
	Reader int
	Frame  wire.Handshake
}

// These are what the record makes of them.

// Echoed says that a commit has come back to its author for the first time.
type Echoed struct{ *Commit }

// Arrived says that a reader has got the commit that it needed next.
type Arrived struct {
	Reader, Group int
	Seq           uint64
	// Replayed says that the reader had sent a SUB since the commit was stored.
	Replayed bool
}

// Gap is the oldest commit that a reader lacks.
type Gap struct {
	Reader, Group int
	Seq           uint64
	// Story is how the commit was sent and first seen. It is empty if nobody has had one with that seq.
	Story []traffic.Step
}

// Overtaken says that a reader has got a later commit than the one that it needs next.
type Overtaken struct {
	Gap
	By uint64
}

// Missed says that a commit has not reached a healthy subscriber in all the time that it could have needed.
type Missed Gap

// Undecided says that the run has ended while a commit may still have been on its way.
type Undecided struct{}

// Strange says that a frame holds no commit of its group, or has reached a device outside the group. Group is -1 if it is unknown.
type Strange struct {
	Received
	Group int
}

// Misnumbered says that a commit has come under a seq that is another's, or is not the one that it had before.
type Misnumbered Strange
