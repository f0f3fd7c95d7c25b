package relay

import (
	"time"

	"wealdsim/sim/internal/wire"
)

// beat forwards the very bytes that came in, so a fan-out encodes nothing.
func (h *Hub) beat(c *Conn, f wire.Live, frame []byte, now time.Time) {
	profile := h.cfg.Profile
	switch {
	case h.cfg.PresenceOff:
		c.Refuse(wire.Unsupported)
	case len(f.CT) > wire.MaxBeat:
		c.Refuse(wire.TooLarge.Stating(wire.MaxBeat))
	case !c.beats.spend(profile.BeatBudget(), now):
		c.Refuse(overBudget(profile.BeatBudget()))
	default:
		g := h.authorize(c, f.Group)
		if g == nil {
			return
		}
		h.Stats.Beats++
		for _, s := range g.subscribers {
			if s.Conn != c && s.Conn.version >= wire.PresenceVersion {
				profile.OfferBeat(s, frame)
			}
		}
	}
}
