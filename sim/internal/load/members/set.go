// Package members says which devices of a workspace are in which of its groups.
// Devices and groups are both known by their index in the workspace.
package members

import (
	"math/bits"
	"slices"
)

// Set is a set of devices. The first 64 need no allocation. The zero value is empty.
type Set struct {
	first uint64
	rest  []uint64
	size  int
}

func (s *Set) word(device int) *uint64 {
	if device < 64 {
		return &s.first
	}
	for len(s.rest) < device/64 {
		s.rest = append(s.rest, 0)
	}
	return &s.rest[device/64-1]
}

// Len is how many devices the set holds.
func (s *Set) Len() int { return s.size }

// Has reports whether the device is in the set.
func (s *Set) Has(device int) bool {
	return device/64 <= len(s.rest) && *s.word(device)&(1<<(device%64)) != 0
}

// Add puts a device in, if it is not there yet.
func (s *Set) Add(device int) {
	if !s.Has(device) {
		*s.word(device) |= 1 << (device % 64)
		s.size++
	}
}

// Remove takes a device out, and reports whether it was there.
func (s *Set) Remove(device int) bool {
	had := s.Has(device)
	if had {
		*s.word(device) &^= 1 << (device % 64)
		s.size--
	}
	return had
}

// Clone returns a copy that shares no memory with the set.
func (s *Set) Clone() Set { return Set{s.first, slices.Clone(s.rest), s.size} }

// All yields the devices in ascending order. The caller may remove the one that it was handed.
func (s *Set) All(yield func(int) bool) {
	for w := 0; w <= len(s.rest); w++ {
		for word := *s.word(64 * w); word != 0; word &= word - 1 {
			if !yield(64*w + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

// Narrow takes out every device that is below from, or not below to.
func (s *Set) Narrow(from, to int) {
	below := func(n int) uint64 { return 1<<min(max(n, 0), 64) - 1 }
	s.size = 0
	for w := 0; w <= len(s.rest); w++ {
		word := s.word(64 * w)
		*word &= below(to-64*w) &^ below(from-64*w)
		s.size += bits.OnesCount64(*word)
	}
}
