package envelopes

import (
	"bytes"
	"encoding/binary"

	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

const seqSize = 8

// Seeded makes the envelopes of one group's past, alike for whoever stores them and for the devices that hold them.
// Nobody opens them, so a ciphertext is only its seq, as 8 bytes, and a filling. It is not safe for concurrent use.
type Seeded struct {
	group   wire.ID
	mix     plan.Mix
	longest []byte // nil until it is needed
}

// NewSeeded is for a group whose old envelopes are of that mix.
func NewSeeded(group wire.ID, mix plan.Mix) *Seeded { return &Seeded{group: group, mix: mix} }

func (s *Seeded) buffer() []byte {
	if s.longest == nil {
		s.longest = make([]byte, max(s.mix.Size, s.mix.AttestationSize))
		random := blake3.New()
		_, _ = random.Write(s.group[:])        // writing to a hash never fails
		_, _ = random.Digest().Read(s.longest) // so that a database cannot compress it
	}
	return s.longest
}

func (s *Seeded) ciphertext(seq uint64) []byte {
	binary.BigEndian.PutUint64(s.buffer(), seq)
	return s.longest[:s.mix.SizeOf(seq)]
}

// Filling is what follows the seq in the longest ciphertext. A shorter one has the start of it. The caller must not change it.
func (s *Seeded) Filling() []byte { return s.buffer()[seqSize:] }

// Hash is that of the envelope with that seq.
func (s *Seeded) Hash(seq uint64) wire.ID { return wire.NewEnvelope(s.group, s.ciphertext(seq)).Hash }

// Items lists the envelopes from lower up to upper, exclusive. It hashes each of them.
func (s *Seeded) Items(lower, upper uint64) wire.Items {
	items := make(wire.Items, 0, max(lower, upper)-lower)
	for seq := lower; seq < upper; seq++ {
		items = append(items, wire.Item{Seq: seq, Hash: s.Hash(seq)})
	}
	return items
}

// Envelope is the one with that seq.
func (s *Seeded) Envelope(seq uint64) wire.Envelope {
	e := wire.NewEnvelope(s.group, bytes.Clone(s.ciphertext(seq)))
	e.Seq = seq
	return e
}
