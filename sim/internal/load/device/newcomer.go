package device

import "wealdsim/sim/internal/protocol/wire"

// StartBare has a device that has never connected hold nothing. It subscribes from the newest that its colleagues hold,
// and fetches what is older only by Ask and Backfill.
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

// Forgotten reports whether a seq of one of its groups may be older than what a relay reconciles.
func (d *Device) Forgotten(g int, seq uint64) bool { return seq+described < d.home.history(g).end }

// HasSpareRequests reports whether work in the background may send a SUB and a RECON, and leave enough of each budget for catching up.
func (d *Device) HasSpareRequests() bool {
	now := d.home.Clock.Now
	return d.subs.hasRoom(wire.SubBudget-reserve, now) && d.recons.hasRoom(wire.ReconBudget-reserve, now)
}
