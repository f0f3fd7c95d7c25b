package traffic

import (
	"slices"

	"wealdsim/sim/internal/load/device"
)

// AtWork reports whether a device is connected, has caught up, and has its user there.
func (w *Workspace) AtWork(d *device.Device) bool { return d.Settled() && w.Absent[d.Index] == 0 }

// Draw picks up to n of a group's members that are able, by the seed, from among those of this shard.
func (w *Workspace) Draw(g, n int, able func(*device.Device) bool) []*device.Device {
	var pool []*device.Device
	for member := range w.Groups.Readers(g).All {
		if d := w.Devices[member]; d != nil && able(d) {
			pool = append(pool, d)
		}
	}
	n = min(n, len(pool))
	for i := range n {
		j := i + w.Rand.IntN(len(pool)-i)
		pool[i], pool[j] = pool[j], pool[i]
	}
	return pool[:n:n]
}

// AnyChannel picks one of a device's channels by the seed. For a device that is in none, it is the root group.
func (w *Workspace) AnyChannel(d *device.Device) int {
	groups := w.Groups.Of(d.Index)
	first, _ := slices.BinarySearch(groups, uint16(w.Plan.Scenario.Population.Groups))
	if first == len(groups) {
		return 0
	}
	return int(groups[first+d.Rand.IntN(len(groups)-first)])
}
