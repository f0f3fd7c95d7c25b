package calls

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/traffic"
	"wealdsim/sim/internal/wire"
)

// Call is one call. Readers of observations must not change it, nor its legs.
type Call struct {
	ID    wire.CallID
	Group int

	legs []*Leg
	// usedAt is when anything was last sent in it.
	usedAt time.Duration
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

	frames  []*Frame // that it has sent and that are not settled, oldest first
	streams []stream // of the others, as it hears them
	// rationedAt is when the relay last refused its media for their rate.
	rationedAt time.Duration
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
	From *Leg
	wire.Media
	Due, SentAt time.Duration
	// Reckless marks one that was sent with no regard to the limits or to a queue, which the relay may therefore refuse or shed.
	Reckless bool
	// Uninvited says that its sender was provably no participant.
	Uninvited bool

	awaiting []*Leg
	heard    []int // devices
	phase    tally.Phase
}

// Delivered reports whether anyone has had it.
func (f *Frame) Delivered() bool { return len(f.heard) > 0 }

// Lacks reports whether a device has not had it.
func (f *Frame) Lacks(device int) bool { return !slices.Contains(f.heard, device) }

// Story is its sending, as a witness tells it.
func (f *Frame) Story() []traffic.Step {
	return []traffic.Step{{At: f.SentAt, Device: f.From.Device, What: fmt.Sprintf("sends media frame %d", f.Counter)}}
}

// Signal is one CALL frame.
type Signal struct {
	Sender int
	Frame  wire.Call

	sentAt time.Duration
	heard  []int
}

// Delivered reports whether anyone has had it.
func (s *Signal) Delivered() bool { return len(s.heard) > 0 }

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

// Unrung says that a colleague who was called never had the offer.
type Unrung struct {
	Caller, Callee int
	OfferedAt      time.Duration
}

// These are what the record makes of them.

// Arrived says that a frame has reached a participant to whom it was due. Clear says that nothing would have excused its loss.
type Arrived struct {
	*Frame
	Listener int
	Clear    bool
}

// Missed says that it has not.
type Missed struct {
	*Frame
	Listener int
	Excuse   results.Excuse
}

// Astray says that media or a signal has reached a device that it was not for, or not in the form in which it was sent.
type Astray struct {
	Device, Group int
	// What says how, in a sentence of its own.
	What  string
	Story []traffic.Step
}

// Repeated says that media or a signal has reached a device for a second time.
type Repeated struct{ Device int }
