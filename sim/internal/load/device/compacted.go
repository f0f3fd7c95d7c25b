package device

import (
	"slices"

	"wealdsim/sim/internal/protocol/wire"
)

// Compacted tells a workspace's devices that the relay may have deleted all of a group's envelopes below the last of the anchors, but for the anchors.
func (h *Home) Compacted(g int, anchors wire.Items) {
	past, barrier := h.history(g), anchors[len(anchors)-1].Seq
	past.anchors, past.first, past.newest = anchors, barrier, stretch{}
	past.sealed = slices.DeleteFunc(past.sealed, func(s stretch) bool { return s.lower < barrier })
	if past.recentFrom < barrier {
		past.recent, past.recentFrom, past.end = past.recent[past.recent.Index(barrier):], barrier, max(past.end, barrier)
	}
}

// leaps moves the cursor past a checkpoint if the device has that and its snapshots, and reports whether it did.
// The device then needs nothing older, and stops offering the relay what that has deleted.
func (d *Device) leaps(g int, state *group) bool {
	anchors := d.home.history(g).anchors
	anchors = anchors[anchors.Index(state.next):]
	if len(anchors) == 0 || slices.ContainsFunc(anchors, func(a wire.Item) bool { return len(state.loose.Between(a.Seq, a.Seq+1)) == 0 }) {
		return false
	}
	d.advance(g, state, anchors[len(anchors)-1].Seq)
	return true
}
