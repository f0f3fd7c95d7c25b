package chaos

import (
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/protocol/wire"
)

// These are sent on top of a device's ordinary beats. The relay should refuse the first three.

func overBudget(h Hit) { h.repeatBeat(beats.Style{Reckless: true}) }

func oversizeBeats(h Hit) { h.repeatBeat(beats.Style{Size: wire.MaxBeat + 1}) }

func foreignBeats(h Hit) { h.repeatBeat(beats.Style{Into: &h.Foreign}) }

// The relay cannot see what is wrong with these three. Rosters should reject them.

func replayBeats(h Hit) { h.repeatBeat(beats.Style{Replayed: true}) }

func forgeBeats(h Hit) { h.repeatBeat(beats.Style{Forged: true}) }

func expiredCertificate(h Hit) { h.repeatBeat(beats.Style{ExpiredCert: true}) }
