package chaos

import (
	"wealdsim/sim/internal/judge/observe"
)

// outage declares a window in which somebody else restarts the relay. The run does nothing to the relay, so a device
// is under a fault only once it has lost its connection in the window, or failed to get one, and until it has one again.
func outage(h Hit) {
	w := h.Home
	h.between(h.Start, h.end(), func() func() {
		observe.Emit(w.Stream, observe.OutageDeclared{Until: h.end()})
		open, away := true, make([]bool, len(w.Devices))
		leave := func(device int) {
			if open && !away[device] {
				away[device] = true
				observe.Emit(w.Stream, observe.FaultBegan{Device: device, OfRelay: true})
			}
		}
		rejoin := func(device int) {
			if away[device] {
				away[device] = false
				observe.Emit(w.Stream, observe.FaultEnded{Device: device, OfRelay: true})
			}
		}
		observe.On(w.Stream, func(o observe.Closed) {
			if o.By == observe.ByRelay {
				leave(o.Device)
			}
		})
		observe.On(w.Stream, func(o observe.NotConnected) { leave(o.Device) })
		observe.On(w.Stream, func(o observe.Connected) { rejoin(o.Device) })
		h.timeDowntime(func(int) bool { return open })
		return func() {
			open = false
			for device := range away {
				rejoin(device)
			}
		}
	})
}
