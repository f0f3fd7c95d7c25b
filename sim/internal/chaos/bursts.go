package chaos

import (
	"time"

	"wealdsim/sim/internal/device"
)

// beatBurst adds beats to the ordinary ones.
func beatBurst(h Hit) { h.repeatBeat(device.Beat{Size: int(h.Size)}) }

// typingBurst adds typing claims.
func typingBurst(h Hit) { h.repeatBeat(device.Beat{Typing: true}) }

// envelopeBurst adds envelopes from writers.
func envelopeBurst(h Hit) {
	if h.Write != nil {
		h.repeat(func(due time.Duration) { h.Write(int(h.Size), due) })
	}
}

// beatsAtOnce has every device beat in the same instant.
func beatsAtOnce(h Hit) {
	h.Home.Clock.At(h.Start, func() { h.Device.Beat(device.Beat{}, h.Start) })
}
