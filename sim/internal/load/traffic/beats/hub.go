package beats

import (
	"time"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// hubRule is what the hub does with a beat. It forwards the very bytes that came in, so a fan-out encodes nothing.
type hubRule struct {
	hub         *relay.Hub
	profile     relay.Profile
	presenceOff bool
}

func newHubRule(h *relay.Hub, cfg relay.Config) relay.Rule {
	return &hubRule{h, cfg.Profile, cfg.PresenceOff}
}

// Receive implements relay.Rule.
func (r *hubRule) Receive(c *relay.Conn, frame []byte, now time.Time) (_ *relay.Write, taken bool) {
	f, ok := wire.ViewLive(frame)
	switch budget := r.profile.BeatBudget(); {
	case !ok:
	case r.presenceOff:
		c.Refuse(wire.Unsupported)
	case len(f.CT) > wire.MaxBeat:
		c.Refuse(wire.TooLarge.Stating(wire.MaxBeat))
	case !c.Spend(wire.Live{}, budget, now):
		c.Refuse(relay.OverBudget(budget))
	default:
		r.fanOut(c, f.Group, frame)
	}
	return nil, ok
}

func (r *hubRule) fanOut(from *relay.Conn, group wire.ID, frame []byte) {
	g := r.hub.Authorize(from, group)
	if g == nil {
		return
	}
	r.hub.Stats.Beats++
	for _, s := range g.Subscribers() {
		if s.Conn != from && s.Conn.Version() >= wire.PresenceVersion {
			r.profile.OfferBeat(s, frame)
		}
	}
}
