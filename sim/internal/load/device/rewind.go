package device

import "slices"

// Bookmark notes how far the devices have come in each group. The function that it returns takes them all back there, so that each
// fetches anew whatever the relay has from there on. It may be called more than once, and only while no device is connected.
func (h *Home) Bookmark() (rewind func(devices []*Device)) {
	copied := func(all []history) []history {
		all = slices.Clone(all)
		for g := range all {
			all[g].sealed, all[g].recent = slices.Clone(all[g].sealed), slices.Clone(all[g].recent)
		}
		return all
	}
	h.history(0)
	then := copied(h.histories)
	return func(devices []*Device) {
		h.histories = copied(then)
		for _, d := range devices {
			for i, g := range d.joined {
				state, end := &d.groups[i], then[g].end
				state.next, state.loose, state.head = min(state.next, end), slices.Clone(state.loose.Between(0, end)), 0
				if d.oldest != nil {
					d.oldest[i] = min(d.oldest[i], end)
				}
			}
		}
	}
}
