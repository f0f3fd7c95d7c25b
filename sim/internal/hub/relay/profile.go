package relay

import (
	"wealdsim/internal/words"
	"wealdsim/sim/internal/protocol/wire"
)

// Profile is how a relay shares a connection's queue among the kinds of frame. Its Offer methods must not
// end a connection, since they are called while a fan-out walks the subscribers.
type Profile interface {
	BeatBudget() int
	// BackfillFrames is how far stored envelopes may fill a queue.
	BackfillFrames() int
	// Answer queues the answer to a SUB or a RECON.
	Answer(c *Conn, frame []byte)
	// OfferBeat queues or sheds a beat. A call's signals go through it too.
	OfferBeat(s *Subscriber, frame []byte)
	OfferEnvelope(s *Subscriber, frame []byte)
	OfferMedia(c *Conn, frame []byte)
	// OfferCommit reports whether it fitted. If not, MissedCommit is called once the fan-out is over.
	OfferCommit(s *Subscriber, frame []byte) bool
	MissedCommit(s *Subscriber)
	// Room is called when a frame has left the queue of a connection that is owed a notice.
	Room(c *Conn)
}

// ProfileNamed returns the profile that users know by that name.
func ProfileNamed(name string) (Profile, error) {
	switch name {
	case "", "reference":
		return Reference{}, nil
	case "wealdrelay":
		return Wealdrelay{}, nil
	}
	return nil, words.Unknown("hub profile", name, []string{"reference", "wealdrelay"})
}

// Reference keeps every promise. Beats and media may fill only half of a queue, envelopes nearly all of it, and commits a
// little more. So a queue that is full for one kind still has room for the next, and always for a reply.
type Reference struct{}

const (
	beatFrames, beatBytes         = queueFrames / 2, queueBytes / 2
	envelopeFrames, envelopeBytes = queueFrames - 16, queueBytes - wire.MaxFrame
)

// BeatBudget implements Profile.
func (Reference) BeatBudget() int { return wire.PublishedBeatBudget }

// BackfillFrames implements Profile. It leaves room for the group's live envelopes.
func (Reference) BackfillFrames() int { return envelopeFrames - 32 }

// Answer implements Profile. A device asks in all of its groups at once, so its answers wait their turn behind the backlog.
func (Reference) Answer(c *Conn, frame []byte) { c.replyInTurn(frame) }

// OfferBeat implements Profile.
func (Reference) OfferBeat(s *Subscriber, frame []byte) {
	if s.owed || !s.Deliver(frame, beatFrames, beatBytes) {
		s.Shed()
	}
}

// OfferEnvelope implements Profile.
func (Reference) OfferEnvelope(s *Subscriber, frame []byte) {
	if s.owed || !s.Deliver(frame, envelopeFrames, envelopeBytes) {
		s.Downgrade()
	}
}

// OfferMedia implements Profile.
func (Reference) OfferMedia(c *Conn, frame []byte) { c.Offer(frame, beatFrames, beatBytes) }

// OfferCommit implements Profile.
func (Reference) OfferCommit(s *Subscriber, frame []byte) bool {
	return s.Deliver(frame, queueFrames-8, queueBytes-wire.MaxCommit/2)
}

// MissedCommit implements Profile. It ends the connection, since only the replay on a new one brings back a missed commit.
func (Reference) MissedCommit(s *Subscriber) { s.Conn.End() }

// Room implements Profile. It waits for more than one free slot, which the
// notice would take, so that a slow reader is not downgraded again at once.
func (Reference) Room(c *Conn) {
	for _, s := range c.subscriptions {
		s.Tell(envelopeFrames-32, envelopeBytes-wire.MaxFrame)
	}
}

// Wealdrelay follows release 0.1.27: one queue that anything may fill, and a notice that waits for the group's next fan-out.
type Wealdrelay struct{}

// BeatBudget implements Profile.
func (Wealdrelay) BeatBudget() int { return 900 }

// BackfillFrames implements Profile.
func (Wealdrelay) BackfillFrames() int { return queueFrames - 1 }

// Answer implements Profile. One that finds the queue full of another group's backlog ends the connection.
func (Wealdrelay) Answer(c *Conn, frame []byte) { c.ReplyWith(frame) }

// OfferBeat implements Profile.
func (Wealdrelay) OfferBeat(s *Subscriber, frame []byte) {
	s.Tell(queueFrames, queueBytes)
	if !s.owed && !s.Deliver(frame, queueFrames, queueBytes) {
		s.Shed()
	}
}

// OfferEnvelope implements Profile.
func (Wealdrelay) OfferEnvelope(s *Subscriber, frame []byte) {
	s.Tell(queueFrames, queueBytes)
	if !s.owed && !s.Deliver(frame, queueFrames, queueBytes) {
		s.Downgrade()
	}
}

// OfferMedia implements Profile.
func (Wealdrelay) OfferMedia(c *Conn, frame []byte) { c.Offer(frame, queueFrames, queueBytes) }

// OfferCommit implements Profile.
func (Wealdrelay) OfferCommit(s *Subscriber, frame []byte) bool {
	s.Tell(queueFrames, queueBytes)
	return !s.owed && s.Deliver(frame, queueFrames, queueBytes)
}

// MissedCommit implements Profile. The release is meant to end the connection, but only takes it out of its groups.
func (Wealdrelay) MissedCommit(s *Subscriber) { s.Conn.Unsubscribe() }

// Room implements Profile.
func (Wealdrelay) Room(*Conn) {}
