package fleet

import (
	"slices"

	"wealdsim/scenarios"
)

// aim reports whether the nth event hits a device, and where the device stands among those that it hits.
// group is the device's channel of those that the event names, or 0 if it names none.
func (w *workspace) aim(n, device int) (place float64, group int, hit bool) {
	place, hit = w.Plan.Chosen(n).Place(w.Layout.First + device)
	e := w.Plan.Scenario.Events[n]
	if device >= w.Layout.Founding() && (e.Count > 0 || e.Do == scenarios.RampUp) {
		return place, 0, false // a device that joins later is not part of a count or a ramp-up; its join event connects it
	}
	name := e.Channel
	if name == "" || !hit {
		return place, 0, hit
	}
	first, end := w.Plan.Channel(name)
	groups := w.Groups.Of(device)
	from, _ := slices.BinarySearch(groups, uint16(first))
	to, _ := slices.BinarySearch(groups, uint16(end))
	if from == to {
		return place, 0, false
	}
	return place, int(groups[from+device%(to-from)]), true
}
