package wire

import (
	"errors"
	"fmt"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// Protocol versions and size limits.
const (
	MaxVersion      = 4
	PresenceVersion = 2 // the first version that carries beats
	MaxCiphertext   = 1 << 20
	MaxFrame        = MaxCiphertext + 4096
	MaxBeat         = 4096
	MaxGroups       = 256
	// PublishedBeatBudget is the beats a minute that every relay must allow a connection.
	PublishedBeatBudget = 60
	// DefaultSendBudget is the envelopes a minute that a relay allows a device unless configured.
	DefaultSendBudget = 6000
	// DefaultSendBytes is the same in bytes.
	DefaultSendBytes = 64 << 20
)

// The deadlines of a connection, unless a relay is configured with others.
const (
	HandshakeLimit = 10 * time.Second
	// After SilenceLimit a relay pings, and waits PongLimit for the answer.
	SilenceLimit = 300 * time.Second
	PongLimit    = 10 * time.Second
)

// ErrUnknownTag marks a well-formed frame whose tag the protocol does not define.
var ErrUnknownTag = errors.New("unknown frame tag")

// Frame is one WebSocket message.
type Frame interface{ tag() uint64 }

// Connect opens the handshake. Its first known group picks the workspace.
type Connect struct {
	_       struct{} `cbor:",toarray"`
	Version uint16
	Groups  []ID
	Clock   uint64
}

// ConnectAck states the version that the connection speaks.
type ConnectAck struct {
	_       struct{} `cbor:",toarray"`
	Version uint16
	Clock   uint64
	MinEnc  uint8
}

// AuthChallenge is what a device signs to prove its key.
type AuthChallenge struct {
	_         struct{} `cbor:",toarray"`
	Challenge []byte
}

// Auth answers the challenge.
type Auth struct {
	_         struct{} `cbor:",toarray"`
	Key       ID
	Signature [64]byte
}

// AuthAck ends the handshake.
type AuthAck struct {
	_           struct{} `cbor:",toarray"`
	KeyPackages uint64
	WriteMode   uint8
	Build       string
	Enforced    uint8
	MinEnc      uint8
}

// Sub subscribes to a group and asks for backfill. From is inclusive.
type Sub struct {
	_     struct{} `cbor:",toarray"`
	Group ID
	From  uint64
}

// SubAck answers a Sub. With Head 0 it is the downgrade notice, which is why
// a device never subscribes from 0.
type SubAck struct {
	_     struct{} `cbor:",toarray"`
	Group ID
	Head  uint64
}

// Recon carries one round of reconciliation.
type Recon struct {
	_       struct{} `cbor:",toarray"`
	Group   ID
	Payload []byte
}

// Push delivers an encoded envelope.
type Push struct {
	_        struct{} `cbor:",toarray"`
	Envelope []byte
}

// Send submits an encoded envelope.
type Send struct {
	_        struct{} `cbor:",toarray"`
	Envelope []byte
}

// SendAck says that an envelope is stored.
type SendAck struct {
	_    struct{} `cbor:",toarray"`
	Hash ID
	Seq  uint64
}

// Bye ends a connection in good order.
type Bye struct {
	_      struct{} `cbor:",toarray"`
	Reason string
}

// Live carries a beat, the same in both directions.
type Live struct {
	_     struct{} `cbor:",toarray"`
	Group ID
	Epoch uint64
	CT    []byte
}

// Other is a frame of the protocol that is outside the simulated traffic.
type Other struct {
	Tag    uint64
	Fields cbor.RawMessage
}

const (
	tagPush    = 10
	tagSend    = 11
	tagSendAck = 12
	tagLive    = 21
	lastTag    = 25
)

func (Connect) tag() uint64       { return 1 }
func (ConnectAck) tag() uint64    { return 2 }
func (AuthChallenge) tag() uint64 { return 3 }
func (Auth) tag() uint64          { return 4 }
func (AuthAck) tag() uint64       { return 5 }
func (Sub) tag() uint64           { return 7 }
func (SubAck) tag() uint64        { return 8 }
func (Recon) tag() uint64         { return 9 }
func (Push) tag() uint64          { return tagPush }
func (Send) tag() uint64          { return tagSend }
func (SendAck) tag() uint64       { return tagSendAck }
func (Bye) tag() uint64           { return 14 }
func (Error) tag() uint64         { return 15 }
func (Live) tag() uint64          { return tagLive }
func (o Other) tag() uint64       { return o.Tag }

// MarshalCBOR writes the fields back untouched.
func (o Other) MarshalCBOR() ([]byte, error) { return o.Fields, nil }

var decoders = [lastTag + 1]func([]byte) (Frame, error){
	1: fields[Connect], 2: fields[ConnectAck], 3: fields[AuthChallenge], 4: fields[Auth], 5: fields[AuthAck],
	7: fields[Sub], 8: fields[SubAck], 9: fields[Recon], tagPush: fields[Push], tagSend: fields[Send],
	tagSendAck: fields[SendAck], 14: fields[Bye], 15: fields[Error], tagLive: fields[Live],
	tagBlob: fields[Blob], tagHandshake: fields[Handshake], tagCall: fields[Call], tagMedia: fields[Media],
}

func fields[F Frame](b []byte) (Frame, error) {
	var f F
	if err := Unmarshal(b, &f); err != nil {
		return nil, err
	}
	return f, nil
}

// Tag is the number by which the protocol knows a type of frame.
func Tag(f Frame) uint8 { return uint8(f.tag()) }

// Encode returns the bytes of a frame.
func Encode(f Frame) []byte { return Marshal([2]any{f.tag(), f}) }

// tagged is a frame, or the message in a Blob, whose fields have not been read yet.
type tagged struct {
	_      struct{} `cbor:",toarray"`
	Tag    uint64
	Fields cbor.RawMessage
}

// Decode reads one frame. The result shares no memory with b.
func Decode(b []byte) (Frame, error) {
	var outer tagged
	if err := Unmarshal(b, &outer); err != nil {
		return nil, err
	}
	switch {
	case outer.Tag == 0 || outer.Tag > lastTag:
		return nil, fmt.Errorf("%w %d", ErrUnknownTag, outer.Tag)
	case decoders[outer.Tag] == nil:
		return Other{outer.Tag, outer.Fields}, nil
	}
	return decoders[outer.Tag](outer.Fields)
}

// As reads b if it is a well-formed frame of that type. It decodes nothing if the tag is another.
func As[F Frame](b []byte) (f F, ok bool) {
	c := Cursor{rest: b}
	if c.head(majorArray) != 2 || c.head(majorUint) != f.tag() || c.bad {
		return f, false
	}
	var decoded F // apart from f, so that only a frame with the right tag costs an allocation
	err := Unmarshal(c.rest, &decoded)
	return decoded, err == nil
}
