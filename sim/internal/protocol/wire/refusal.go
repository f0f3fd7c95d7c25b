package wire

import (
	"encoding/binary"
	"fmt"
)

// Error classes: what a client may do about a refusal.
const (
	ClassRetry   = "retry"
	ClassQuota   = "quota"
	ClassReject  = "reject"
	ClassDenied  = "denied"
	ClassVersion = "version"
)

// Error is a refusal. It does not name the request that drew it.
type Error struct {
	_          struct{} `cbor:",toarray"`
	Class      string
	Code       string
	RetryAfter uint32
	Detail     []byte
}

// The refusals of the protocol, before any retry time or limit is added.
var (
	Unsupported  = Error{Class: ClassVersion, Code: "protocol_unsupported"}
	TooLarge     = Error{Class: ClassReject, Code: "envelope_too_large"}
	HashMismatch = Error{Class: ClassReject, Code: "hash_mismatch"}
	Noncanonical = Error{Class: ClassReject, Code: "noncanonical_cbor"}
	Malformed    = Error{Class: ClassReject, Code: "malformed_header"}
	RateLimited  = Error{Class: ClassQuota, Code: "rate_limited"}
	GroupUnknown = Error{Class: ClassDenied, Code: "group_unknown"}
	NotAdmitted  = Error{Class: ClassDenied, Code: "writer_not_in_access_set"}
	Backpressure = Error{Class: ClassRetry, Code: "backpressure"}
	// These two come only from a relay that is set to demand MLS, or to be read-only.
	PlaintextRefused = Error{Class: ClassDenied, Code: "plaintext_refused"}
	ReadOnly         = Error{Class: ClassDenied, Code: "service_read_only"}
)

// Is reports whether e has the class and code of kind.
func (e Error) Is(kind Error) bool { return e.Class == kind.Class && e.Code == kind.Code }

// Stating returns e with the limit that was exceeded as its detail.
func (e Error) Stating(limit int) Error {
	e.Detail = binary.BigEndian.AppendUint64(nil, uint64(limit))
	return e
}

// After returns e with a retry time.
func (e Error) After(seconds uint32) Error {
	e.RetryAfter = seconds
	return e
}

// Limit is the figure that the refusal states, or 0.
func (e Error) Limit() int {
	if len(e.Detail) != 8 {
		return 0
	}
	return int(min(binary.BigEndian.Uint64(e.Detail), 1<<62))
}

// String quotes the relay's words, since they may hold anything.
func (e Error) String() string {
	s := fmt.Sprintf("%.80q", e.Class+"/"+e.Code)
	if limit := e.Limit(); limit > 0 {
		s += fmt.Sprintf(" (limit %d)", limit)
	}
	return s
}
