package chaos

import (
	"time"

	"wealdsim/sim/internal/load/device"
)

// reset breaks each connection once, at a moment spread over the event.
func reset(h Hit) {
	how := device.Reset
	if h.MidFrame {
		how = device.ResetMidFrame
	}
	at := h.Start + time.Duration(h.Place*float64(h.For))
	h.impair(at, at, func() func() {
		h.Device.Reconnect(how)
		return func() {}
	})
}
