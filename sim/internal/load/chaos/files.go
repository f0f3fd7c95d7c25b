package chaos

import (
	"cmp"
	"time"

	"wealdsim/sim/internal/load/traffic/files"
)

// fileBurst has each device share files at a rate or, with none, one file at a moment spread over the event.
func fileBurst(h Hit) {
	m := files.Of(h.Home)
	style := files.Style{Group: h.Group, Size: cmp.Or(h.Size, h.Home.Plan.Scenario.FileSize()), Readers: h.Readers}
	if h.Rate == 0 {
		h.Home.Clock.At(h.Start+time.Duration(h.Place*float64(h.For)), func() { m.Share(h.Device, style) })
		return
	}
	h.repeat(func(time.Duration) {
		if *h.absent() == 0 {
			m.Share(h.Device, style)
		}
	})
}
