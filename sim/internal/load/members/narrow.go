package members

import "math/bits"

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
