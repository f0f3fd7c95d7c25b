package demand

import (
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// FileRate is how many files each group of a class has gained for each second online.
func (w Shape) FileRate(c Class) float64 {
	if s := w.Scenario.Stated(); s.Files != nil && c.Groups > 0 {
		return c.ofPicks * w.Devices * float64(s.Files.Rate) / c.Groups
	}
	return 0
}

// Listed is the length of the manifest of each group of a class, at the scenario's age.
// A full one goes on counting as full, since its people then need a new group, which fills in its turn.
func (w Shape) Listed(c Class) float64 {
	s := w.Scenario.Stated()
	return min(plan.FilesAt(s, w.FileRate(c), s.Aged().D()), wire.MaxManifest)
}

// Claims is how many files all the groups have claimed, and Typical the length of the manifest that a new file goes into.
func (w Shape) Claims() (claims, typical float64) {
	for _, c := range w.Classes {
		claims, typical = claims+c.Groups*w.Listed(c), typical+c.ofPicks*w.Listed(c)
	}
	return claims, typical
}
