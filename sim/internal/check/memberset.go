package check

import "math/bits"

// memberSet is a set of member indexes. Up to 64 need no allocation.
type memberSet struct {
	first uint64
	rest  []uint64
	size  int
}

func (s *memberSet) word(i int) *uint64 {
	if i < 64 {
		return &s.first
	}
	for len(s.rest) < i/64 {
		s.rest = append(s.rest, 0)
	}
	return &s.rest[i/64-1]
}

func (s *memberSet) has(i int) bool { return *s.word(i)&(1<<(i%64)) != 0 }

func (s *memberSet) add(i int) {
	*s.word(i) |= 1 << (i % 64)
	s.size++
}

// remove reports whether i was there.
func (s *memberSet) remove(i int) bool {
	had := s.has(i)
	if had {
		*s.word(i) &^= 1 << (i % 64)
		s.size--
	}
	return had
}

// all may be used while removing.
func (s *memberSet) all(yield func(int) bool) {
	for w := 0; w <= len(s.rest); w++ {
		for word := *s.word(64 * w); word != 0; word &= word - 1 {
			if !yield(64*w + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}
