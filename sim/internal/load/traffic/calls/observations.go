package calls

import (
	"fmt"
	"time"

	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/wire"
)

// Call is one call. Readers of observations must not change it, nor its legs.
type Call struct {
	ID    wire.CallID
	Group int

	legs []*Leg
	// usedAt is when anything was last sent in it.
	usedAt time.Duration
	// silent says that nobody talks any more, and that the relay has handled all that was said.
	silent bool
}

// Leg is one device's part in a call, on one connection.
type Leg struct {
	*Call
	Device int
	// JoinedAt is when the relay had provably taken the device in, and LeftAt when it had provably let it go.
	// Each is clock.Never until then. Between its own asking and those moments, a device may or may not be a participant.
	JoinedAt, LeftAt time.Duration
	// Outsider marks a device that never asked to join, and Leaving one that has asked to leave or lost its connection.
	Outsider, Leaving bool
	// Refusal is how the relay answered the request to join, if it did.
	Refusal wire.Error

	signal  *Signal  // by which it asked to join
	streams []stream // of what it says, as each of the others hears it
}

// NewLeg returns a device's part in a call, for an Asked observation.
func NewLeg(c *Call, device int) *Leg {
	return &Leg{Call: c, Device: device, JoinedAt: clock.Never, LeftAt: clock.Never}
}

// Joined reports whether the device is a participant beyond doubt.
func (l *Leg) Joined() bool { return l.JoinedAt != clock.Never && !l.Leaving }

// Decided reports whether the request to join has had its outcome.
func (l *Leg) Decided() bool { return l.JoinedAt != clock.Never || l.Leaving }

// Frame is one frame of media.
type Frame struct {
	ledger.Entry
	From *Leg
	// Media is the frame without its ciphertext, which moves to Entry.CT when the debt is opened.
	Media wire.Media
	// Reckless marks one that was sent with no regard to the limits or to a queue, which the relay may therefore refuse or shed.
	Reckless bool
	// Uninvited says that its sender was provably no participant.
	Uninvited bool
}

func (f *Frame) String() string { return fmt.Sprintf("media frame %d", f.Media.Counter) }

// Story is its sending, as a witness tells it.
func (f *Frame) Story() []traffic.Step {
	return []traffic.Step{{At: f.SentAt, Device: f.Sender, What: "sends " + f.String()}}
}

// Signal is one CALL frame.
type Signal struct {
	ledger.Entry
	// Call is the frame without its body, which moves to Entry.CT when the debt is opened.
	Call wire.Call
}

func (s *Signal) String() string {
	return map[wire.Signal]string{wire.Offer: "an offer", wire.Answer: "an answer", wire.Decline: "a decline", wire.HangUp: "a bye"}[s.Call.Kind]
}

// Story is its sending, as a witness tells it.
func (s *Signal) Story() []traffic.Step {
	return []traffic.Step{{At: s.SentAt, Device: s.Sender, What: "sends " + s.String()}}
}

// Full reports whether a refusal says that a call, or the relay's table of calls, is full. A
// refusal for budget has the same code, but asks for a wait of a whole minute.
func Full(e wire.Error) bool { return e.Is(wire.RateLimited) && e.RetryAfter < 60 }

// These are what a device observes.

// Asked says that a device has asked to join a call, or, for an outsider, is about to send into one.
type Asked struct{ *Leg }

// Spoke says that a device has sent a frame of media.
type Spoke struct{ *Frame }

// Signalled says that a device has sent a signal.
type Signalled struct{ *Signal }

// Heard says that a MEDIA frame has arrived. Its ciphertext must not be kept.
type Heard struct {
	Listener int
	Frame    wire.Media
}

// Rung says that a CALL frame has arrived.
type Rung struct {
	Reader int
	Frame  wire.Call
}

// Refused says that the relay has turned down a request to join.
type Refused struct{ *Leg }

// The observations below are derived from those above, and add to what the ledger emits.

// Unplayable says that a whole second of one speaker, up to this frame, has come too late to be played.
type Unplayable struct {
	*Frame
	Listener int
}

// Astray says that media or a signal has reached a device that it was not for, or not in the form in which it was sent.
type Astray struct {
	Device, Group int
	// What says how, in a sentence of its own.
	What  string
	Story []traffic.Step
}

// Repeated says that media or a signal has reached a device for a second time.
type Repeated struct {
	Device, Group int
	What          string
}
