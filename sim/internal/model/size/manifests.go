package size

import (
	"cmp"
	"fmt"
	"math"

	"wealdsim/internal/words"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/files"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/protocol/wire"
)

// listedBytes is what one hash takes in a stored manifest.
const listedBytes = 36

// manifests is how the list of the group that gets most files grows, and what that makes an upload cost.
type manifests struct {
	Group string `json:"group"`
	// Files is the length of its list at the age that was sized. FullInMonth is 0 if that never reaches the limit.
	Files       int `json:"files"`
	FullInMonth int `json:"full_in_month,omitempty"`
	// Seconds is how long the relay takes over that list for each upload, with nothing else to do.
	Seconds float64 `json:"upload_seconds"`
}

// eachClass calls do for each class of groups of the fleet.
func (f *form) eachClass(do func(demand.Shape, demand.Class)) {
	for _, size := range demand.Population(f.scenario) {
		w := demand.NewShape(&f.scenario, size)
		for _, c := range w.Classes {
			do(w, c)
		}
	}
}

// manifests is nil for a fleet that shares no files in its working day.
func (f *form) manifests() (m *manifests) {
	var most, claims, listed float64
	f.eachClass(func(w demand.Shape, c demand.Class) {
		if claims += c.Groups * w.Listed(c); w.FileRate(c) > most {
			most, listed = w.FileRate(c), w.Listed(c)
			m = &manifests{Group: cmp.Or(c.Name, "the root group"), Files: int(listed), FullInMonth: plan.MonthOfFiles(f.scenario, most, wire.MaxManifest)}
		}
	})
	if m != nil {
		work := files.Claiming(1, listed, claims)
		m.Seconds = math.Round(100*(f.costs.Busy(work)+f.spec().Away(work))) / 100
	}
	return m
}

// manifestBytes is the disk that manifests take. The relay keeps each for ever, so a list of n files has left one of every length up to n.
func (f *form) manifestBytes() (bytes float64) {
	if f.scenario.HasOldFiles() {
		f.eachClass(func(w demand.Shape, c demand.Class) { bytes += c.Groups * listedBytes * math.Pow(w.Listed(c), 2) / 2 })
	}
	return bytes
}

func (m *manifests) lines() []string {
	if m == nil || m.FullInMonth == 0 || m.FullInMonth > mostMonths {
		return nil
	}
	text := fmt.Sprintf("The list of files in %s is full in month %d, at %s, and no machine moves that.", m.Group, m.FullInMonth, words.Count(wire.MaxManifest))
	if m.Seconds >= 1 {
		text += fmt.Sprintf(" At %s, an upload holds up its sender for %s.", words.Count(m.Files), timeText(m.Seconds))
	}
	return []string{text}
}
