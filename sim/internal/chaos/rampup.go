package chaos

import (
	"time"
)

// rampUp connects a device for the first time during the load. The fleet has left it unstarted.
func rampUp(h Hit) {
	*h.absent()++
	h.impair(h.Start, h.Start+time.Duration(h.Place*float64(h.For)), func() func() {
		return func() {
			*h.absent()--
			h.Device.Start()
		}
	})
}
