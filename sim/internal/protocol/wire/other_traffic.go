package wire

// The limits of commits and calls, as release 0.1.27 of the relay has them.
const (
	CallVersion = 3 // the first protocol version that carries calls

	MaxCommit = 512 << 10
	// CommitBudget and SignalBudget are the HANDSHAKE and CALL frames that a connection may send in a minute.
	CommitBudget = 120
	SignalBudget = 120
	MaxSignal    = 4096

	MaxMedia = 1500
	// StreamBudget is the MEDIA frames that one stream may send in a second.
	StreamBudget = 60
	// MediaBytes is what all the streams of a connection may send in a minute, and MaxStreams how many it may have.
	MediaBytes = 1 << 20
	MaxStreams = 32

	MaxParticipants = 5
	// DefaultCalls is how many calls a relay carries at once unless it is configured.
	DefaultCalls = 8
)

const (
	tagHandshake = 17
	tagCall      = 23
	tagMedia     = 24
)

// IngressLimited refuses media past its limits.
var IngressLimited = Error{Class: ClassQuota, Code: "group_ingress_limited"}

// Handshake carries a commit: an MLS message that changes a group's keys. It has nothing to do with a connection's handshake.
// The relay numbers a group's commits from 0, without gaps, and a client sends Seq as 0.
type Handshake struct {
	_       struct{} `cbor:",toarray"`
	Group   ID
	Seq     uint64
	Message []byte
}

// CallID names a call.
type CallID [16]byte

// Signal is what a Call frame says.
type Signal uint8

// The signals.
const (
	Offer Signal = 1 + iota
	Answer
	Decline
	HangUp
)

// Joins reports whether the signal makes its sender a participant. The others make it leave.
func (s Signal) Joins() bool { return s == Offer || s == Answer }

// Call carries a signal about a call to the other subscribers of a group.
type Call struct {
	_     struct{} `cbor:",toarray"`
	ID    CallID
	Group ID
	Epoch uint64
	Kind  Signal
	Body  []byte
}

// Media carries a moment of sound to the other participants of a call.
type Media struct {
	_       struct{} `cbor:",toarray"`
	Call    CallID
	Stream  [4]byte
	Counter uint64
	CT      []byte
}

func (Handshake) tag() uint64 { return tagHandshake }
func (Call) tag() uint64      { return tagCall }
func (Media) tag() uint64     { return tagMedia }

// ViewHandshake reads b if it is a HANDSHAKE frame. The message aliases b.
func ViewHandshake(b []byte) (f Handshake, ok bool) {
	c := Cursor{rest: b}
	if !c.open(tagHandshake, 3) {
		return f, false
	}
	f.Group, f.Seq, f.Message = c.ID(), c.Uint(), c.Bytes()
	return f, c.Done()
}

// ViewMedia reads b if it is a MEDIA frame. The ciphertext aliases b.
func ViewMedia(b []byte) (f Media, ok bool) {
	c := ReadArray(b, 2)
	if c.Uint() != tagMedia || c.head(majorArray) != 4 {
		return f, false
	}
	call, stream := c.Bytes(), c.Bytes()
	f.Counter, f.CT = c.Uint(), c.Bytes()
	if !c.Done() || len(call) != len(f.Call) || len(stream) != len(f.Stream) {
		return f, false
	}
	f.Call, f.Stream = CallID(call), [4]byte(stream)
	return f, true
}

// Encode returns the same bytes as the function Encode, without reflection.
func (f Handshake) Encode() []byte {
	return AppendBytes(AppendUint(AppendBytes(openFrame(tagHandshake, 3, 48+len(f.Message)), f.Group[:]), f.Seq), f.Message)
}

// Encode returns the same bytes as the function Encode, without reflection.
func (f Media) Encode() []byte {
	b := AppendBytes(AppendBytes(openFrame(tagMedia, 4, 32+len(f.CT)), f.Call[:]), f.Stream[:])
	return AppendBytes(AppendUint(b, f.Counter), f.CT)
}
