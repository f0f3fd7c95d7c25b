package beats

import (
	"fmt"

	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// Beat is one beat. Readers of observations must not change it.
type Beat struct {
	// Entry's Number counts all of the sender's beats. Its SentAt is below zero for a beat that arrived after the ledger had let go of it.
	ledger.Entry
	// Size is that of its ciphertext.
	Size int
	// Stray marks one that was sent to a group which is not the sender's, and Reckless one sent with no regard to the budget.
	Stray, Reckless bool
	// Cursor marks the claim of a moving pointer, which has an account of its own.
	Cursor bool

	// overBudget says that its sender had sent more than a relay must allow in a minute.
	// many says that it had sent that many on its connection, so that a fault could have bunched them into one minute.
	overBudget, many bool
	// The claim is verified once, for all of its readers.
	read, stale bool
	claim       *presence.Claim
	refusal     *refusal
}

// Refused reports whether its sender has had a refusal for it.
func (b *Beat) Refused() bool { return b.refusal != nil }

func (b *Beat) String() string {
	if b.Cursor {
		return fmt.Sprintf("cursor %d", b.Number)
	}
	return fmt.Sprintf("beat %d", b.Number)
}

// Story is its sending, as a witness tells it.
func (b *Beat) Story() []traffic.Step {
	if b.SentAt < 0 {
		return nil
	}
	return []traffic.Step{{At: b.SentAt, Device: b.Sender, What: "sends " + b.String()}}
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

// The observations below are derived from those above, and add to what the ledger emits.

// Arrived says that a beat has reached a device as its sender sent it.
type Arrived struct {
	*Beat
	Reader int
	// CT is the ciphertext as it came, which must not be kept.
	CT []byte
	// Awaited says that it was owed to this reader.
	Awaited bool
	// Again says that the reader has had it before, and Echo that the reader sent it on this very connection.
	Again, Echo bool
}

// Passed says that a beat has reached its first reader, in whichever shard.
type Passed struct{ *Beat }

// Strange says that a LIVE frame has arrived which no member of the group sent in that form.
type Strange Received

// Contradicted says that the relay refused a beat and forwarded it too.
type Contradicted Refused
