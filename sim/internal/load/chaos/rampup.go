package chaos

import (
	"time"

	"wealdsim/sim/internal/judge/observe"
)

// rampUp connects a device for the first time during the load. The fleet has left it unstarted.
// What is written before then waits for the device as it would for one that was dropped. Its first connection is under no fault.
func rampUp(h Hit) {
	*h.absent()++
	h.Home.Clock.At(h.Start+time.Duration(h.Place*float64(h.For)), func() {
		*h.absent()--
		observe.Emit(h.Home.Stream, observe.Arriving{Device: h.Device.Index})
		h.Device.Start()
	})
}
