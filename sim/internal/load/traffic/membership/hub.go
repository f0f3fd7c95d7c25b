package membership

import (
	"time"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// hubRule is what the hub does with a recovery wrap. No simulated device reads one back, so it keeps only each one's epoch.
// Access sets decide who may connect at all, and so are in package relay.
type hubRule struct {
	hub    *relay.Hub
	epochs map[[2]wire.ID]uint64 // by group and tag
}

func newHubRule(h *relay.Hub, _ relay.Config) relay.Rule { return &hubRule{h, map[[2]wire.ID]uint64{}} }

// Receive implements relay.Rule.
func (r *hubRule) Receive(c *relay.Conn, frame []byte, now time.Time) (_ *relay.Write, taken bool) {
	f, ok := wire.As[wire.Wrap](frame)
	if !ok {
		return nil, false
	}
	var wrap wire.RecoveryWrap
	unread := wire.Unmarshal(f.Body, &wrap)
	slot := [2]wire.ID{wrap.Group, wrap.Tag}
	switch held, known := r.epochs[slot]; {
	case !c.Spend(f, wire.WrapBudget, now):
		c.Refuse(relay.OverBudget(wire.WrapBudget))
	case unread != nil || len(wrap.CT) == 0:
		c.Refuse(wire.Malformed)
	case len(wrap.CT) > wire.MaxWrap:
		c.Refuse(wire.TooLarge.Stating(wire.MaxWrap))
	case r.hub.Authorize(c, wrap.Group) == nil:
	case known && wrap.Epoch <= held:
		c.Refuse(wire.WrapNotNewer)
	default:
		r.epochs[slot] = wrap.Epoch
		c.Reply(wire.Wrap{Body: wrap.Tag[:]})
	}
	return nil, true
}
