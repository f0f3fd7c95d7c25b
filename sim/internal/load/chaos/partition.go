package chaos

import (
	"wealdsim/scenarios"
)

// partition stalls both ways and lets no new connection through. A connection that outlasts it loses nothing.
func partition(h Hit) {
	h.impair(h.Start, h.end(), func() func() {
		undo := h.Link.Apply(scenarios.Both, Shape{Stalls: 1})
		h.Link.cuts++
		return func() {
			h.Link.cuts--
			undo()
		}
	})
}
