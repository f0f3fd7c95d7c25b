package traffic

import (
	"slices"

	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/presence"
)

// This file is what a kind of traffic needs to know of a workspace that has been cut into shards.

// Local returns the devices that this shard holds.
func (w *Workspace) Local() []*device.Device {
	from, to := w.Layout.Held()
	return w.Devices[from:to]
}

// Auditor is the member that audits a group, or nil if another shard holds it or no member stays to the end.
// The groups are spread over the members, so that no one connection runs out of requests.
func (w *Workspace) Auditor(g int) *device.Device {
	for next := len(w.auditors); next <= g; next++ {
		auditor := -1
		if staying := w.Staying(next); len(staying) > 0 {
			auditor = staying[next%len(staying)]
		}
		w.auditors = append(w.auditors, auditor)
	}
	if w.auditors[g] < 0 {
		return nil
	}
	return w.Devices[w.auditors[g]]
}

// Staying lists the members of a group, in whichever shard, that are in the workspace all through the run.
func (w *Workspace) Staying(g int) []int {
	return slices.DeleteFunc(slices.Collect(w.Groups.Readers(g).All), func(member int) bool { return !w.Layout.Stays(member) })
}

// Hear notes that another shard has told of the frame with that label. A device's frames of one kind are told in order.
func (w *Workspace) Hear(l presence.Label) {
	if w.told[l.Holds] == nil {
		w.told[l.Holds] = make([]uint64, w.Layout.Size)
	}
	w.told[l.Holds][l.Member] = max(w.told[l.Holds][l.Member], l.Number)
}

// Told reports whether a frame is of a kind that passes between shards. If it is, told is false
// while this shard still waits for the sender's shard to announce the frame.
func (w *Workspace) Told(frame []byte) (sealed, told bool) {
	for _, find := range w.sealed {
		if ct, ok := find(frame); ok {
			l, ok := presence.ReadLabel(ct)
			if !ok || l.Member >= w.Layout.Size || w.Layout.Holds(l.Member) || int(l.Holds) >= len(w.told) {
				return true, true
			}
			return true, w.told[l.Holds] != nil && l.Number <= w.told[l.Holds][l.Member]
		}
	}
	return false, false
}
