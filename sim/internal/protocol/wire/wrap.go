package wire

// The limits of WRAP frames.
const (
	// WrapBudget is how many a connection may send in a minute.
	WrapBudget = 30
	MaxWrap    = 256 << 10
)

// WrapNotNewer refuses a wrap whose epoch is not above that of the one which the relay holds under the same tag.
var WrapNotNewer = Error{Class: ClassDenied, Code: "wrap_not_newer"}

// Wrap carries an encoded RecoveryWrap to the relay, and its tag back. Decode gives it as Other, so read it with As.
type Wrap struct {
	_    struct{} `cbor:",toarray"`
	Body []byte
}

func (Wrap) tag() uint64 { return 16 }

// RecoveryWrap is a group's keys, sealed to one person's recovery key.
type RecoveryWrap struct {
	_     struct{} `cbor:",toarray"`
	Group ID
	Epoch uint64
	Tag   ID
	CT    []byte
}
