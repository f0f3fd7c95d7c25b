package relay

import "wealdsim/sim/internal/protocol/wire"

// Audience is how many connections subscribe to a group.
func (h *Hub) Audience(group wire.ID) int {
	if g := h.groups[group]; g != nil {
		return len(g.subscribers)
	}
	return 0
}
