package chaos

import (
	"time"

	"wealdsim/sim/internal/load/device"
)

// churn has a device say goodbye at random times, and come back. All are back when the event ends.
func churn(h Hit) {
	var stay func(from time.Duration)
	stay = func(from time.Duration) {
		seconds := h.Device.Rand.ExpFloat64() / float64(h.Rate)
		if seconds >= (h.end() - from).Seconds() {
			return
		}
		leave := from + time.Duration(seconds*float64(time.Second))
		back := min(leave+h.Away.D(), h.end())
		h.impair(leave, back, func() func() {
			*h.absent()++
			h.Device.Leave(device.Hangup)
			return func() {
				*h.absent()--
				h.Device.Return()
				stay(back)
			}
		})
	}
	stay(h.Start)
}
