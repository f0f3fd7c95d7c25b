package device

import "wealdsim/sim/internal/wire"

// StartBare has a device that has never connected hold nothing. It subscribes from the newest that its colleagues hold,
// and fetches what is older only by Page and Backfill.
func (d *Device) StartBare() {
	d.oldest = make([]uint64, len(d.joined))
	for i, g := range d.joined {
		d.groups[i].next = d.home.history(int(g)).end
		d.oldest[i] = d.groups[i].next
	}
}

// Oldest is the seq from which a device that started bare holds all of one of its groups.
func (d *Device) Oldest(g int) uint64 { return d.oldest[d.place(g)] }

// Reach notes that a device that started bare now holds all of one of its groups from that seq on.
func (d *Device) Reach(g int, seq uint64) { d.oldest[d.place(g)] = seq }

// Page is Ask within the relay's budget, for which it waits if it must. If the connection ends during that wait, done is not called.
func (d *Device) Page(g int, ranges []wire.Range, done func([]wire.Range)) {
	d.within(&d.recons, wire.ReconBudget, func() { d.Ask(g, ranges, done) })
}
