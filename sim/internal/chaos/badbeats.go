package chaos

import (
	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/wire"
)

// These are sent on top of a device's ordinary beats. The relay should refuse the first two.

func oversizeBeats(h Hit) { h.repeatBeat(device.Beat{Size: wire.MaxBeat + 1}) }

func foreignBeats(h Hit) { h.repeatBeat(device.Beat{Into: &h.Foreign}) }

// The relay cannot see what is wrong with these three. Rosters should reject them.

func replayBeats(h Hit) { h.repeatBeat(device.Beat{Replayed: true}) }

func forgeBeats(h Hit) { h.repeatBeat(device.Beat{Forged: true}) }

func expiredCertificate(h Hit) { h.repeatBeat(device.Beat{ExpiredCert: true}) }
