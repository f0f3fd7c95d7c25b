package wire

import (
	"slices"

	"github.com/zeebo/blake3"
)

// AccessSet lists who may use a workspace. Its lists are sorted.
type AccessSet struct {
	_           struct{} `cbor:",toarray"`
	Workspace   ID
	Version     uint64
	Previous    ID
	IssuedAt    uint64
	Entries     []ID
	Authorizers []ID
	Recovery    []ID
	Quorum      *Quorum
	Pending     []ID
	Signer      ID
	Signature   [64]byte
}

// Quorum is the optional set of keys that can confirm a recovery.
type Quorum struct {
	_          struct{} `cbor:",toarray"`
	Threshold  uint8
	Keys       []ID
	Signatures []struct {
		_         struct{} `cbor:",toarray"`
		Key       ID
		Signature [64]byte
	}
}

// EntryHash is how a key appears in a workspace's access set.
func EntryHash(key, salt ID) ID { return blake3.Sum256(append(key[:], salt[:]...)) }

// SortedIDs returns ids in the order that an access set keeps them.
func SortedIDs(ids []ID) []ID { return slices.SortedFunc(slices.Values(ids), compareIDs) }

// Signed returns the bytes that the signer signs: everything but signatures.
func (a AccessSet) Signed() []byte {
	var quorum *Quorum
	if a.Quorum != nil {
		quorum = &Quorum{Threshold: a.Quorum.Threshold, Keys: a.Quorum.Keys}
	}
	return Marshal([10]any{
		a.Workspace, a.Version, a.Previous, a.IssuedAt, a.Entries, a.Authorizers, a.Recovery, quorum, a.Pending, a.Signer,
	})
}

// Digest names this version of the set.
func (a AccessSet) Digest() ID { return blake3.Sum256(a.Signed()) }
