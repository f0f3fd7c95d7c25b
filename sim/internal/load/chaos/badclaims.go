package chaos

import (
	"time"

	"wealdsim/sim/internal/load/traffic/beats"
)

// skewClock puts a wrong time in a device's claims. When its clock steps back, at the start or at the end,
// colleagues ignore its claims until their time passes that of the newest one they had.
func skewClock(h Hit) {
	h.between(h.Start, h.end(), func() func() {
		beats.Of(h.Home).Quirks(h.Device).Skew += h.Skew.D()
		return func() { beats.Of(h.Home).Quirks(h.Device).Skew -= h.Skew.D() }
	})
}

// yearTTL has a device ask to be believed for a year.
func yearTTL(h Hit) {
	h.between(h.Start, h.end(), func() func() {
		beats.Of(h.Home).Quirks(h.Device).TTL = 365 * 24 * time.Hour
		return func() { beats.Of(h.Home).Quirks(h.Device).TTL = 0 }
	})
}
