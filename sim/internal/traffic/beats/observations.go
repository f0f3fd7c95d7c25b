package beats

import (
	"fmt"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/members"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/traffic"
	"wealdsim/sim/internal/wire"
)

// Beat is one beat, from when it is sent until the record has settled it. Readers of observations must not change it.
type Beat struct {
	Sender, Group int
	// Number counts all of the sender's beats. Turn counts its beats in the first group, and is shared by those sent with them.
	Number, Turn uint64
	CT           []byte
	// Due is when the schedule wanted it sent. SentAt is below zero for one that was settled before it arrived.
	Due, SentAt time.Duration
	// Stray marks one that was sent to a group which is not the sender's, and Reckless one sent with no regard to the budget.
	Stray, Reckless bool
	// Cursor marks the claim of a moving pointer, which has figures of its own and no turn.
	Cursor bool

	// awaiting are the readers that are due to get it. spare are the others that have not had it, and so still may.
	awaiting, spare members.Set
	phase           tally.Phase
	reached         int32
	reachedAt       time.Duration // when the first reader had it
	refusal         *refusal
	loaded          bool // the scenario was adding load when it was sent
	overBudget      bool
	many            bool // as in excuse.Shed
	orphan          bool // its connection ended before anyone had it
	settled         bool

	// The claim is verified once, for all of its readers.
	read, stale bool
	claim       *presence.Claim
}

// Delivered reports whether any reader has had it.
func (b *Beat) Delivered() bool { return b.reached > 0 }

// Refused reports whether its sender has had a refusal for it.
func (b *Beat) Refused() bool { return b.refusal != nil }

// Lacks reports whether a member of its group has not had it.
func (b *Beat) Lacks(reader int) bool { return b.awaiting.Has(reader) || b.spare.Has(reader) }

// Story is its sending, as a witness tells it.
func (b *Beat) Story() []traffic.Step {
	if b.SentAt < 0 {
		return nil
	}
	return []traffic.Step{{At: b.SentAt, Device: b.Sender, What: fmt.Sprintf("sends beat %d", b.Number)}}
}

// These are what a device observes.

// Sent says that a device has sent a beat.
type Sent struct{ *Beat }

// Received says that a LIVE frame has arrived. Its ciphertext must not be kept.
type Received struct {
	Reader int
	Frame  wire.Live
}

// Refused says that a device takes a refusal to be for one of its beats. Sure says that it could be for nothing else.
type Refused struct {
	Sender int
	Error  wire.Error
	Sure   bool
}

// RosterRead says how a device's roster shows a colleague at the end of the run.
type RosterRead struct {
	Device int
	Shows  presence.Status
}

// These are what the record makes of them.

// Arrived says that a beat has reached a device as its sender sent it.
type Arrived struct {
	*Beat
	Reader int
	// Awaited says that it was due to this reader. Clear says further that nothing would have excused its loss.
	Awaited, Clear bool
	// Again says that the reader has had it before, and Echo that the reader sent it on this very connection.
	Again, Echo bool
}

// Strange says that a LIVE frame has arrived which no member of the group sent in that form.
type Strange Received

// Missed says that a beat did not reach a reader to which it was due.
type Missed struct {
	*Beat
	Reader int
	// Refusal is what the sender was told, if anything.
	Refusal wire.Error
	Excuse  results.Excuse
}

// Undecided says that the run has ended while a beat, whose loss nothing would excuse, may still have been on its way.
type Undecided struct{}

// Contradicted says that the relay refused a beat and forwarded it too.
type Contradicted Refused
