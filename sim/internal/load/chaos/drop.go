package chaos

import (
	"wealdsim/sim/internal/load/device"
)

// drop resets every connection in one instant, and has all return in another, with no backoff to spread them.
func drop(h Hit) { h.leave(device.Reset) }

// sleep acts like closing a laptop's lid: the connection is left half open, and the outbox fills until the device wakes.
func sleep(h Hit) { h.leave(device.Abandon) }

func (h Hit) leave(how device.Ending) {
	h.impair(h.Start, h.end(), func() func() {
		h.Device.Leave(how)
		return h.Device.Return
	})
}
