package wire

import "github.com/zeebo/blake3"

// MaxManifest is the most files that a manifest can list.
const MaxManifest = 4096

// Control makes a key the verifier of a group for one epoch. That of epoch 0 signs itself, and each later one is signed by the verifier before it.
type Control struct {
	_         struct{} `cbor:",toarray"`
	Group     ID
	Epoch     uint64
	Verifier  ID
	Previous  *ID
	Signature [64]byte
}

// Signed returns the bytes that the signature covers.
func (c Control) Signed() []byte { return Marshal([4]any{c.Group, c.Epoch, c.Verifier, c.Previous}) }

// Digest names the whole record.
func (c Control) Digest() ID { return blake3.Sum256(Marshal(c)) }

// Manifest claims all of a group's files, so that the relay keeps them. The newest verifier signs it, and sequences count from 1.
type Manifest struct {
	_               struct{} `cbor:",toarray"`
	Group           ID
	Epoch, Sequence uint64
	Previous        *ID
	Files           []ID
	Signature       [64]byte
}

// Signed returns the bytes that the signature covers.
func (m Manifest) Signed() []byte {
	return Marshal([5]any{m.Group, m.Epoch, m.Sequence, m.Previous, m.Files})
}

// Digest names the whole record.
func (m Manifest) Digest() ID { return blake3.Sum256(Marshal(m)) }

// AskPosition asks where a group's chain stands. Releases up to 0.1.18 refuse it as malformed.
type AskPosition struct {
	_     struct{} `cbor:",toarray"`
	Group ID
}

// Position is what the next manifest must build on. Control is nil for a group that has none, and Previous before the first manifest.
type Position struct {
	_        struct{} `cbor:",toarray"`
	Epoch    uint64
	Control  *ID
	Next     uint64
	Previous *ID
	Files    []ID
}

// Recorded answers a retention record that the relay has accepted.
type Recorded struct {
	_      struct{} `cbor:",toarray"`
	Digest ID
}

func (Control) blobTag() uint64     { return 6 }
func (Manifest) blobTag() uint64    { return 7 }
func (AskPosition) blobTag() uint64 { return 12 }

func (Recorded) blobTag() uint64 { return 9 }
func (Position) blobTag() uint64 { return 12 }
