package commits

import (
	"fmt"
	"time"

	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/wire"
)

// Commit is one commit that a device of this run has made. Readers of observations must not change it.
type Commit struct {
	// Entry holds the copies that are owed. Its SentAt is the first transmission, and like EchoAt is clock.Never until that happens.
	ledger.Entry
	// Message is kept until it has come back to its author, at EchoAt.
	Message []byte
	EchoAt  time.Duration
	// Seq is meaningful once Numbered is set.
	Seq      uint64
	Numbered bool
	// Once is as in Style.
	Once bool

	echo ledger.Entry
}

// New returns a commit that was due at that time, for a Sent observation.
func New(author, g int, message []byte, due time.Duration) *Commit {
	c := &Commit{Message: message, EchoAt: clock.Never}
	c.Entry = ledger.Entry{Frame: c, Sender: author, Group: g, Due: due, SentAt: clock.Never}
	return c
}

func (c *Commit) String() string {
	if !c.Numbered {
		return "a commit"
	}
	return fmt.Sprintf("commit %d", c.Seq)
}

// echo is the answer that a commit's author is owed.
type echo struct{ *Commit }

func (e echo) String() string { return "the echo of " + e.Commit.String() }

// Echoed reports whether its author has had it back, which is how a relay says that it is stored.
func (c *Commit) Echoed() bool { return c.EchoAt != clock.Never }

// Delivered reports whether anyone has had it.
func (c *Commit) Delivered() bool { return c.Numbered }

// Story is its sending and its echo, as a witness tells them.
func (c *Commit) Story() (steps []traffic.Step) {
	if c.SentAt != clock.Never {
		steps = append(steps, traffic.Step{At: c.SentAt, Device: c.Sender, What: "sends a commit"})
	}
	if c.Echoed() {
		steps = append(steps, traffic.Step{At: c.EchoAt, Device: c.Sender, What: fmt.Sprintf("has it back as commit %d", c.Seq)})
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

// The observations below are derived from those above, and add to what the ledger emits.

// Echoed says that a commit has come back to its author for the first time.
type Echoed struct{ *Commit }

// Arrived says that a reader has got the commit that it needed next.
type Arrived struct {
	Reader, Group int
	Seq           uint64
	// Replayed says that the reader had sent a SUB since the commit was stored.
	Replayed bool
}

// Strange says that a frame holds no commit of its group, or has reached a device outside the group. Group is -1 if it is unknown.
type Strange struct {
	Received
	Group int
}

// Misnumbered says that a commit has come under a seq that is another's, or is not the one that it had before.
type Misnumbered Strange
