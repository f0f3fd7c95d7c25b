package members

import (
	"slices"
	"testing"
)

func setOf(devices ...int) (s Set) {
	for _, d := range devices {
		s.Add(d)
	}
	return s
}

func TestASetSpansWords(t *testing.T) {
	want := []int{0, 63, 64, 200}
	s := setOf(append(want, 200)...)
	if got := slices.Collect(s.All); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	copied := s.Clone()
	copied.Remove(200)
	if copied.Has(200) || copied.Len() != 3 || !s.Has(200) {
		t.Errorf("the copy is %+v, and the set %+v", copied, s)
	}
	if !s.Remove(64) || s.Remove(64) || s.Has(64) || s.Has(4000) || s.Len() != 3 {
		t.Errorf("after removing 64: %+v", s)
	}
}

func TestEachSubscriptionHasANumberOfItsOwn(t *testing.T) {
	m := New(4, []Set{First(3), setOf(2), setOf(0, 2)})
	var numbers []int
	for device := range m.Devices() {
		for g := -1; g <= m.Len(); g++ {
			n, member := m.Subscription(device, g), g >= 0 && g < m.Len() && m.Readers(g).Has(device)
			if member != (n >= 0) {
				t.Errorf("device %d has number %d in group %d", device, n, g)
			} else if member {
				numbers = append(numbers, n)
			}
		}
	}
	if !slices.Equal(numbers, []int{0, 1, 2, 3, 4, 5}) || m.Subscriptions() != 6 || !slices.Equal(m.Of(0), []uint16{0, 2}) {
		t.Errorf("the numbers are %v, and the first device is in %v", numbers, m.Of(0))
	}
}
