package envelopes

import (
	"fmt"
	"time"

	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/wire"
)

// Envelope is one envelope, from when it is written until it is acknowledged and every reader has it.
// Readers of observations must not change it.
type Envelope struct {
	// Entry holds the copies that are owed. Its SentAt is the first transmission, and like AckAt is clock.Never until that happens.
	ledger.Entry
	Hash wire.ID
	// Seq is 0 until the relay names one.
	Seq   uint64
	AckAt time.Duration

	ack    ledger.Entry
	size   int    // of the ciphertext
	former uint64 // the seq that it had until a compaction deleted it, if it was then stored anew
	again  bool   // it is being sent again after a restore
	taken  bool   // the relay has named its seq
	ct     []byte // the ciphertext, kept briefly since comparing arrivals with it is quicker than hashing them
}

// New returns an envelope that was due at that time, for a Written observation.
func New(author, g int, w wire.Envelope, due time.Duration) *Envelope {
	e := &Envelope{Hash: w.Hash, ct: w.CT, size: len(w.CT), AckAt: clock.Never}
	e.Entry = ledger.Entry{Frame: e, Sender: author, Group: g, Due: due, SentAt: clock.Never}
	return e
}

// Acked reports whether the author has had an ack.
func (e *Envelope) Acked() bool { return e.AckAt != clock.Never }

// Lacks reports whether a member of its group has yet to get it.
func (e *Envelope) Lacks(reader int) bool {
	return e.Entry.Lacks(reader) || (!e.taken && reader != e.Sender)
}

// ack is the answer that an envelope's author is owed.
type ack struct{ *Envelope }

func (a ack) String() string { return "the ack of " + a.Envelope.String() }

func (e *Envelope) String() string {
	if e.Seq == 0 {
		return "envelope " + e.Hash.Short()
	}
	return fmt.Sprintf("envelope %s (seq %d)", e.Hash.Short(), e.Seq)
}

// Story is its sending and its ack, as a witness tells them.
func (e *Envelope) Story() (steps []traffic.Step) {
	if e.SentAt != clock.Never {
		steps = append(steps, traffic.Step{At: e.SentAt, Device: e.Sender, What: "SEND " + e.String()})
	}
	if e.Acked() {
		steps = append(steps, traffic.Step{At: e.AckAt, Device: e.Sender, What: "SEND_ACK for it"})
	}
	return steps
}

// These are what a device observes.

// Written says that an envelope has entered its author's outbox.
type Written struct{ *Envelope }

// Sent says that it has been transmitted, for the first time or again.
type Sent struct{ *Envelope }

// Refused says that a device takes a refusal to be for one of its envelopes.
type Refused struct {
	*Envelope
	Error wire.Error
}

// Acknowledged says that a SEND_ACK has arrived.
type Acknowledged struct {
	Device int
	Item   wire.Item
}

// Received says that a PUSH has arrived. Its ciphertext must not be kept.
type Received struct {
	Reader int
	Frame  wire.Envelope
}

// The observations below are derived from those above, and add to what the ledger emits.

// Accepted says that an envelope has had its first ack.
type Accepted struct{ *Envelope }

// Arrived says that an envelope has reached one of its readers for the first time, as its author sent it.
type Arrived struct {
	*Envelope
	Reader int
	// Fetched says that the reader was catching up, so that fan-out may have missed it.
	// Backlog says that it had been acknowledged before this connection subscribed.
	Fetched, Backlog bool
}

// Intact says that a PUSH holds an envelope that a member wrote, whether or not the reader has had it before.
type Intact struct {
	Reader, Author, Group int
	Item                  wire.Item
}

// Strange says that a PUSH holds something else, or has reached a device outside its group. Group is -1 if it is another workspace's.
type Strange struct {
	Received
	Group int
	// Beat says that it holds a beat which a member sealed.
	Beat bool
}

// Misnumbered says that an ack or a push gave an envelope a seq that it cannot have.
type Misnumbered struct {
	Device, Group int
	Item          wire.Item
	// Known is nil if every reader already had it. Taken says that the seq belongs to another envelope.
	Known *Envelope
	Taken bool
}

// Finding is what an audit found.
type Finding uint8

// The findings.
const (
	Whole      Finding = iota
	Unanswered         // the audit could not be finished
	Agreeable          // the relay agreed to a fingerprint that was wrong on purpose
	Gone               // it disputes a stretch of the log, and cannot serve it
	Unserved           // it agrees that it holds a stretch, and cannot serve it
	Denied             // it disputes a stretch that it then serves whole
)

// Audited says how the audit of one group ended.
type Audited struct {
	Auditor, Group int
	Finding        Finding
	// Compared is how many envelopes were compared by fingerprint, and Fetched how many of them were fetched again.
	Compared, Fetched int
	// From is the first seq of the stretch at fault, and Hash, if it is known, the first envelope missing there.
	From uint64
	Hash *wire.ID
}
