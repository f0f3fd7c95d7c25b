package envelopes

import (
	"bytes"
	"encoding/binary"
	"slices"

	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// SeededFormat changes whenever Seeded makes other bytes, so that a history which another release wrote is not taken for this one's.
const SeededFormat = 1

// Seeded makes the envelopes of one group's past, alike for whoever stores them and for the devices that hold them.
// Nobody opens them, so a ciphertext is only noise, which compresses no better than a real one. It is not safe for concurrent use.
type Seeded struct {
	group  wire.ID
	mix    plan.Mix
	buffer []byte
}

// NewSeeded is for a group whose old envelopes are of that mix.
func NewSeeded(group wire.ID, mix plan.Mix) *Seeded { return &Seeded{group: group, mix: mix} }

// ciphertext is valid until the next call. It is the seq's own stretch of the group's SplitMix64 sequence,
// since every device and hub makes a year of these, and a real cipher would cost nearly as much as hashing them.
func (s *Seeded) ciphertext(seq uint64) []byte {
	const step, wordsApart = 0x9e3779b97f4a7c15, wire.MaxCiphertext/8 + 1
	size := s.mix.SizeOf(seq)
	s.buffer = slices.Grow(s.buffer, size+8)
	state := binary.LittleEndian.Uint64(s.group[:]) + seq*wordsApart*step
	for rest := s.buffer[:size+7]; len(rest) >= 8; rest = rest[8:] {
		state += step
		z := (state ^ state>>30) * 0xbf58476d1ce4e5b9
		z = (z ^ z>>27) * 0x94d049bb133111eb
		binary.LittleEndian.PutUint64(rest, z^z>>31)
	}
	return s.buffer[:size]
}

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
