package members

import "slices"

// Groups is who subscribes to each group of a workspace. Its memory follows the number of subscriptions.
type Groups struct {
	readers []Set
	// joined lists each device's groups in ascending order, one device after another, and starts says where each device's begin.
	joined []uint16
	starts []int32
}

// New indexes the groups of a workspace with that many devices. A device that is in none of them only sends.
func New(devices int, readers []Set) *Groups {
	m := &Groups{readers: readers, starts: make([]int32, devices+1)}
	for g := range readers {
		for device := range readers[g].All {
			m.starts[device+1]++
		}
	}
	for device := range devices {
		m.starts[device+1] += m.starts[device]
	}
	m.joined = make([]uint16, m.starts[devices])
	next := slices.Clone(m.starts)
	for g := range readers {
		for device := range readers[g].All {
			m.joined[next[device]] = uint16(g)
			next[device]++
		}
	}
	return m
}

// First is the set of the first n devices.
func First(n int) (s Set) {
	for device := range n {
		s.Add(device)
	}
	return s
}

// Len is the number of groups.
func (m *Groups) Len() int { return len(m.readers) }

// Devices is the number of devices.
func (m *Groups) Devices() int { return len(m.starts) - 1 }

// Readers are the devices that subscribe to a group. The caller must not change the set.
func (m *Groups) Readers(g int) *Set { return &m.readers[g] }

// Of lists a device's groups in ascending order. The caller must not change the list.
func (m *Groups) Of(device int) []uint16 { return m.joined[m.starts[device]:m.starts[device+1]] }

// Subscriptions is the number of pairs of a device and one of its groups.
func (m *Groups) Subscriptions() int { return len(m.joined) }

// Subscription numbers such a pair from 0, so that state for each can be kept in a slice.
// It returns -1 if the device is not in the group.
func (m *Groups) Subscription(device, g int) int {
	place := Place(m.Of(device), g)
	if place < 0 {
		return -1
	}
	return int(m.starts[device]) + place
}

// Place returns the position of group g in a list that Of returned, or -1.
func Place(groups []uint16, g int) int {
	if g >= 0 && g < len(groups) && int(groups[g]) == g {
		return g // as it is for the first group, and for a device that is in all of them
	}
	place, found := slices.BinarySearch(groups, uint16(g))
	if !found || g < 0 {
		return -1
	}
	return place
}
