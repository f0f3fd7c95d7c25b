package envelopes

import (
	"bytes"
	"encoding/binary"

	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/wire"
)

const seqSize = 8

// Seeded makes the envelopes of one group's population.history, alike for whoever stores them and for the audit.
// Nobody opens them, so a ciphertext is only its seq, as 8 bytes, and a filling. It is not safe for concurrent use.
type Seeded struct {
	group wire.ID
	size  int
	ct    []byte // nil until it is needed
}

// NewSeeded is for a group whose old ciphertexts have that size.
func NewSeeded(group wire.ID, size int) *Seeded { return &Seeded{group: group, size: size} }

func (s *Seeded) ciphertext(seq uint64) []byte {
	if s.ct == nil {
		s.ct = make([]byte, s.size)
		random := blake3.New()
		_, _ = random.Write(s.group[:])   // a hash takes all that it is given
		_, _ = random.Digest().Read(s.ct) // so that a database cannot compress it
	}
	binary.BigEndian.PutUint64(s.ct, seq)
	return s.ct
}

// Filling is what follows the seq in each ciphertext. The caller must not change it.
func (s *Seeded) Filling() []byte { return s.ciphertext(0)[seqSize:] }

// Hash is that of the envelope with that seq.
func (s *Seeded) Hash(seq uint64) wire.ID { return wire.NewEnvelope(s.group, s.ciphertext(seq)).Hash }

// Envelope is the one with that seq.
func (s *Seeded) Envelope(seq uint64) wire.Envelope {
	e := wire.NewEnvelope(s.group, bytes.Clone(s.ciphertext(seq)))
	e.Seq = seq
	return e
}
