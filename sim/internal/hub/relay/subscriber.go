package relay

import (
	"slices"
	"time"

	"wealdsim/sim/internal/protocol/wire"
)

// Subscriber is one connection in one group.
type Subscriber struct {
	Conn  *Conn
	group *Group
	at    int // in the group's subscribers
	owed  bool
}

// Downgrade notes that the subscriber has missed an envelope, and is owed a notice that tells it to catch up.
func (s *Subscriber) Downgrade() {
	if !s.owed {
		s.owed = true
		s.Conn.owed++
		s.Conn.hub.Stats.Downgrades++
	}
}

// Tell queues the downgrade notice, if one is owed and the queue stays within that many frames and bytes.
func (s *Subscriber) Tell(frames, bytes int) {
	if s.owed && s.Conn.Filled() < frames && s.Conn.Offer(wire.Encode(wire.SubAck{Group: s.group.id}), frames, bytes) {
		s.owed = false
		s.Conn.owed--
	}
}

// Shed counts a beat that was dropped for the subscriber.
func (s *Subscriber) Shed() { s.Conn.hub.Stats.Shed++ }

// Deliver queues a fanned-out frame if the queue stays within that many frames and bytes.
func (s *Subscriber) Deliver(frame []byte, frames, bytes int) bool {
	fits := s.Conn.Offer(frame, frames, bytes)
	if fits {
		s.Conn.hub.Stats.Delivered++
	}
	return fits
}

// Unsubscribe takes the connection out of all its groups, and tells it nothing.
func (c *Conn) Unsubscribe() {
	for _, s := range c.subscriptions {
		all := s.group.subscribers
		last := all[len(all)-1]
		all[s.at], last.at = last, s.at
		all[len(all)-1] = nil
		s.group.subscribers = all[:len(all)-1]
	}
	c.subscriptions, c.owed = nil, 0
}

func (h *Hub) subscribe(c *Conn, f wire.Sub, now time.Time) {
	if !c.Spend(wire.Sub{}, wire.SubBudget, now) {
		c.Refuse(OverBudget(wire.SubBudget))
		return
	}
	g := h.Authorize(c, f.Group)
	if g == nil {
		return
	}
	known := slices.ContainsFunc(c.subscriptions, func(s *Subscriber) bool { return s.group == g })
	if !known && len(c.subscriptions) >= wire.MaxGroups {
		c.Refuse(wire.RateLimited.Stating(wire.MaxGroups))
		return
	}
	head := h.cfg.Store.Head(g.id)
	h.cfg.Profile.Answer(c, wire.Encode(wire.SubAck{Group: g.id, Head: max(head, f.From)}))
	if c.ending {
		return
	}
	if !known {
		s := &Subscriber{Conn: c, group: g, at: len(g.subscribers)}
		g.subscribers, c.subscriptions = append(g.subscribers, s), append(c.subscriptions, s)
	}
	for _, rule := range h.rules {
		if r, ok := rule.(Replayer); ok {
			r.Replay(c, g)
		}
	}
	for seq := h.from(g, max(f.From, h.cfg.Store.Removed(g.id)+1)); seq <= head; seq = h.from(g, seq+1) {
		if !h.backfill(c, h.cfg.Store.Frame(g.id, seq)) {
			break
		}
	}
}

// backfill queues a stored envelope, if that leaves room for the answer that follows.
func (h *Hub) backfill(c *Conn, frame []byte) bool {
	return frame == nil || c.Offer(frame, h.cfg.Profile.BackfillFrames(), queueBytes-wire.MaxFrame)
}

// Audience is how many connections subscribe to a group.
func (h *Hub) Audience(group wire.ID) int {
	if g := h.groups[group]; g != nil {
		return len(g.subscribers)
	}
	return 0
}
