// Package wire encodes what travels between a device and a relay: frames,
// envelopes, reconciliation messages and access sets.
package wire

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"
)

// ID is a group id, a content address, a fingerprint or a public key.
type ID [32]byte

// Short is enough of an id to tell it from its neighbours in a report.
func (id ID) Short() string { return hex.EncodeToString(id[:4]) }

func compareIDs(a, b ID) int { return bytes.Compare(a[:], b[:]) }

// ErrNoncanonical marks bytes that are not the one deterministic encoding of a value.
var ErrNoncanonical = errors.New("not deterministic CBOR of the expected shape")

var (
	encoder = must(cbor.EncOptions{NilContainers: cbor.NilContainerAsEmpty, String: cbor.StringToByteString}.EncMode())
	decoder = must(cbor.DecOptions{
		IndefLength:        cbor.IndefLengthForbidden,
		TagsMd:             cbor.TagsForbidden,
		ByteStringToString: cbor.ByteStringToStringAllowed,
	}.DecMode())
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Marshal encodes a value of one of the protocol's own types, which cannot fail.
func Marshal(v any) []byte { return must(encoder.Marshal(v)) }

// Unmarshal accepts only the bytes that Marshal would write for the result.
func Unmarshal(b []byte, v any) error {
	if err := decoder.Unmarshal(b, v); err != nil {
		return fmt.Errorf("%w: %w", ErrNoncanonical, err)
	}
	if !bytes.Equal(Marshal(v), b) {
		return ErrNoncanonical
	}
	return nil
}
