package chaos

import (
	"wealdsim/sim/internal/load/device"
)

// blackhole lets nothing through, while both ends think that the connection is up. When it is
// over the device reconnects, and the relay is left with a half-open socket.
func blackhole(h Hit) {
	h.impair(h.Start, h.end(), func() func() {
		undo := h.Link.Apply(h.Direction, Shape{Stalls: 1})
		return func() {
			h.Device.Reconnect(device.Abandon)
			undo()
		}
	})
}
