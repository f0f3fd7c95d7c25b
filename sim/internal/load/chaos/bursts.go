package chaos

import (
	"time"

	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/load/traffic/calls"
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

// callBurst has a device that is in no call yet ring others of its group. Where the relay is declared to carry no calls, it does nothing.
func callBurst(h Hit) {
	if m := calls.Of(h.Home); m != nil {
		h.Home.Clock.At(h.Start, func() { m.Ring(h.Device, h.Group, h.end()) })
	}
}

// subBurst has a device subscribe again. That brings the group's commits, and a RECON follows it.
func subBurst(h Hit) { h.repeatRequest(h.Device.Resubscribe) }

// reconBurst has a device check that it lacks nothing.
func reconBurst(h Hit) { h.repeatRequest(h.Device.Reconcile) }

// repeatRequest skips a turn for a device that is away, or has yet to catch up on its connection.
func (h Hit) repeatRequest(ask func(group int)) {
	h.repeat(func(time.Duration) {
		if h.Home.AtWork(h.Device) {
			ask(h.Group)
		}
	})
}

// beatsAtOnce has every device beat in the same instant.
func beatsAtOnce(h Hit) {
	h.Home.Clock.At(h.Start, func() { beats.Of(h.Home).Send(h.Device, beats.Style{Group: h.Group}, h.Start) })
}
