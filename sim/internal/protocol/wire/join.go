package wire

import (
	"github.com/zeebo/blake3"
)

// The relay's ceilings for one workspace.
const (
	// MaxEntries is the length of an access set. The founder's key and a recovery key take two, which leaves MaxDevices.
	MaxEntries         = 4096
	MaxDevices         = MaxEntries - 2
	MaxWorkspaceGroups = 8192
)

// AccessBudget is the ACCESS frames a minute that a connection may send.
const AccessBudget = 30

// SeatsExhausted is the relay's one refusal of an invite, whether it is unknown, spent or expired, or its code is wrong.
var SeatsExhausted = Error{Class: ClassQuota, Code: "seats_exhausted"}

// Join carries a Reservation to the relay, before CONNECT, and Reserved back.
// Devices have no use for it or for Access, so Decode gives both as Other. Read them with As.
type Join struct {
	_    struct{} `cbor:",toarray"`
	Body []byte
}

// Access with an empty body asks for the AccessState. With an AccessSet it publishes that, and is answered with the set's digest.
type Access struct {
	_    struct{} `cbor:",toarray"`
	Body []byte
}

func (Access) tag() uint64 { return 6 }
func (Join) tag() uint64   { return 18 }

// Reservation takes an invite's seat for a key. Its Step is 0.
type Reservation struct {
	_     struct{} `cbor:",toarray"`
	Step  uint8
	Token [16]byte
	Code  string
	Nonce [16]byte
	Key   ID
}

// Reserved says until when, in ms of the relay's clock, the seat is held.
type Reserved struct {
	_     struct{} `cbor:",toarray"`
	Step  uint8
	Until uint64
}

// AccessState is what the next access set must build on. It does not say who is in the present one.
type AccessState struct {
	_    struct{} `cbor:",toarray"`
	Salt ID
	// Head is nil until a first set is published.
	Head *AccessHead
}

// AccessHead names a workspace's present access set.
type AccessHead struct {
	_       struct{} `cbor:",toarray"`
	Version uint64
	Digest  ID
}

// TokenDigest names an invite without giving its token away.
func TokenDigest(token [16]byte) ID { return blake3.Sum256(token[:]) }
