package chaos

import (
	"time"

	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/load/traffic/commits"
	"wealdsim/sim/internal/load/traffic/envelopes"
)

// beatBurst adds beats to the ordinary ones.
func beatBurst(h Hit) { h.repeatBeat(beats.Style{Size: int(h.Size)}) }

// typingBurst adds typing claims.
func typingBurst(h Hit) { h.repeatBeat(beats.Style{Typing: true}) }

// envelopeBurst adds envelopes from writers.
func envelopeBurst(h Hit) {
	if m := envelopes.Of(h.Home); m.IsWriter(h.Device) {
		h.repeat(func(due time.Duration) { m.Work(h.Device, h.Group, int(h.Size), due) })
	}
}

// commitBurst adds commits, as a reorganisation or a mass renewal of keys would.
func commitBurst(h Hit) {
	m := commits.Of(h.Home)
	h.repeat(func(due time.Duration) {
		if h.Home.AtWork(h.Device) {
			m.Work(h.Device, commits.Style{Group: h.Group, Size: int(h.Size)}, due)
		}
	})
}

// beatsAtOnce has every device beat in the same instant.
func beatsAtOnce(h Hit) {
	h.Home.Clock.At(h.Start, func() { beats.Of(h.Home).Send(h.Device, beats.Style{Group: h.Group}, h.Start) })
}
