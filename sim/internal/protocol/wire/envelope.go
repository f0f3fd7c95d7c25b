package wire

import (
	"sync"

	"github.com/zeebo/blake3"
)

// Envelope is a durable message. A client sends Seq and TS as 0 and the relay fills them in.
type Envelope struct {
	_     struct{} `cbor:",toarray"`
	V     uint8
	Enc   uint8
	Group ID
	Epoch uint64
	Seq   uint64
	TS    uint64
	Hash  ID
	CT    []byte
}

// NewEnvelope addresses a ciphertext to a group.
func NewEnvelope(group ID, ct []byte) Envelope {
	e := Envelope{V: 1, Enc: 1, Group: group, CT: ct}
	e.Hash = e.Address()
	return e
}

// Address is the hash that the envelope's content must have.
func (e Envelope) Address() ID {
	buffer := addressed.Get().(*[]byte)
	defer addressed.Put(buffer)
	// The address covers five fields, one after another, with no array header.
	*buffer = AppendBytes(e.appendAddressed((*buffer)[:0]), e.CT)
	return blake3.Sum256(*buffer)
}

// addressed lends buffers for the bytes that an address covers, which are needed only for a moment.
var addressed = sync.Pool{New: func() any { return new([]byte) }}

// DecodeEnvelope reads an envelope without checking its address.
func DecodeEnvelope(b []byte) (Envelope, error) {
	var e Envelope
	err := Unmarshal(b, &e)
	return e, err
}
