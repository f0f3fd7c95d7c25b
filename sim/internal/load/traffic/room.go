package traffic

import "wealdsim/results"

// The bounds on what waits to be sent or answered, in bytes. Probes are bounded by their own volume instead.
const (
	// DeviceRoom is for one device, and SharedRoom for all of a fleet's.
	DeviceRoom, SharedRoom = 16 << 20, 64 << 20
	// AlwaysRoom is what a device that waits for nothing may send, however full the shared room is.
	AlwaysRoom = 16 << 10
)

// Room is what the workspaces of a fleet hold between them.
type Room struct{ Held int }

// Withholds reports whether a device of the population must leave out a frame that is due, because its socket is not
// taking what it was already given. The frame is then counted as a part of the load that was not offered.
func (w *Workspace) Withholds(device int) bool {
	if w.Congested == nil || w.Layout.Probe != nil || !w.Congested(device) {
		return false
	}
	w.Tally.Count(results.FramesWithheld, 1)
	return true
}
