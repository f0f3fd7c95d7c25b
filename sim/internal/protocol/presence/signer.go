// Package presence holds what devices know and the relay does not: their keys, the access sets and claims
// that they sign, and the roster that each draws from its colleagues' claims.
package presence

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"

	"wealdsim/sim/internal/protocol/wire"
)

// Key is a private key: its seed, then its public half.
type Key [64]byte

// Public is the half that others know.
func (k *Key) Public() wire.ID { return wire.ID(k[32:]) }

// Signer is a signature scheme.
type Signer interface {
	Key(seed wire.ID) Key
	Sign(key *Key, message []byte) [64]byte
	Verify(public wire.ID, message []byte, signature [64]byte) bool
}

// Ed25519 is the scheme that real devices use. It is the largest part of the generator's
// CPU, and this library's vector code takes a fifth less than the standard one.
type Ed25519 struct{}

// Key derives a key from a secret seed.
func (Ed25519) Key(seed wire.ID) Key { return Key(ed25519.NewKeyFromSeed(seed[:])) }

// Sign signs a message.
func (Ed25519) Sign(key *Key, message []byte) [64]byte {
	return [64]byte(ed25519.Sign(key[:], message))
}

// Verify checks a signature.
func (Ed25519) Verify(public wire.ID, message []byte, signature [64]byte) bool {
	return ed25519.Verify(public[:], message, signature[:])
}

// Checksum stands in for Ed25519 in virtual time. Its keys and signatures have
// the same sizes, and a wrong key or a changed byte fails to verify. It keeps out no attacker.
type Checksum struct{}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Key uses the seed for both halves.
func (Checksum) Key(seed wire.ID) Key { return Key(append(seed[:], seed[:]...)) }

// Sign returns the public key and a checksum of the message.
func (Checksum) Sign(key *Key, message []byte) (signature [64]byte) {
	copy(signature[:], key[32:])
	binary.BigEndian.PutUint32(signature[32:], crc32.Checksum(message, castagnoli))
	return signature
}

// Verify signs again and compares.
func (c Checksum) Verify(public wire.ID, message []byte, signature [64]byte) bool {
	var key Key
	copy(key[32:], public[:])
	return c.Sign(&key, message) == signature
}
