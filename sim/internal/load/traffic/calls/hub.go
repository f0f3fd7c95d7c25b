package calls

import (
	"maps"
	"slices"
	"time"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// idleLimit is how long a call in which nothing is said keeps its place in the table.
const idleLimit = 2 * time.Minute

// hubRule is what the hub does with calls. Signals are fanned out as beats are, and say who is in a call. Media follows that list.
type hubRule struct {
	hub     *relay.Hub
	cfg     relay.Config
	table   map[wire.CallID]*hubCall
	budgets map[*relay.Conn]*mediaBudget
}

type hubCall struct {
	group        *relay.Group
	participants []*relay.Conn
	usedAt       time.Time
}

func newHubRule(h *relay.Hub, cfg relay.Config) relay.Rule {
	return &hubRule{h, cfg, map[wire.CallID]*hubCall{}, map[*relay.Conn]*mediaBudget{}}
}

// Receive implements relay.Rule.
func (r *hubRule) Receive(c *relay.Conn, frame []byte, now time.Time) (_ *relay.Write, taken bool) {
	media, isMedia := wire.ViewMedia(frame)
	signal, isSignal := wire.As[wire.Call](frame)
	switch {
	case !isMedia && !isSignal:
		return nil, false
	case r.cfg.CallsOff:
		c.Refuse(wire.Unsupported)
	case isMedia:
		r.route(c, media, frame, now)
	case signal.Kind < wire.Offer || signal.Kind > wire.HangUp:
		c.Refuse(wire.Malformed)
	case len(signal.Body) > wire.MaxSignal:
		c.Refuse(wire.TooLarge.Stating(wire.MaxSignal))
	case !c.Spend(wire.Call{}, wire.SignalBudget, now):
		c.Refuse(relay.OverBudget(wire.SignalBudget))
	default:
		r.signal(c, signal, frame, now)
	}
	return nil, true
}

func (r *hubRule) signal(c *relay.Conn, f wire.Call, frame []byte, now time.Time) {
	g := r.hub.Authorize(c, f.Group)
	if g == nil {
		return
	}
	if call := r.table[f.ID]; call != nil && call.group != g {
		c.Refuse(wire.NotAdmitted)
		return
	}
	if !f.Kind.Joins() {
		r.leave(f.ID, c)
	} else if limit := r.join(f.ID, g, c, now); limit > 0 {
		c.Refuse(wire.RateLimited.After(5).Stating(limit))
		return
	}
	for _, s := range g.Subscribers() {
		if s.Conn != c && s.Conn.Version() >= wire.CallVersion {
			r.cfg.Profile.OfferBeat(s, frame)
		}
	}
}

// join makes a connection a participant, or returns the limit that stands in the way.
func (r *hubRule) join(id wire.CallID, g *relay.Group, c *relay.Conn, now time.Time) (limit int) {
	maps.DeleteFunc(r.table, func(_ wire.CallID, call *hubCall) bool { return now.Sub(call.usedAt) >= idleLimit })
	call, held := r.table[id], 0
	for _, other := range r.table {
		if slices.Contains(other.participants, c) {
			held++
		}
	}
	switch {
	case call == nil && (len(r.table) >= r.cfg.MaxCalls || held >= max(r.cfg.MaxCalls/4, 1)):
		return r.cfg.MaxCalls
	case call == nil:
		r.table[id] = &hubCall{g, []*relay.Conn{c}, now}
	case slices.Contains(call.participants, c):
	case len(call.participants) == wire.MaxParticipants:
		return wire.MaxParticipants
	default:
		call.participants, call.usedAt = append(call.participants, c), now
	}
	return 0
}

func (r *hubRule) leave(id wire.CallID, c *relay.Conn) {
	call := r.table[id]
	if call == nil {
		return
	}
	call.participants = slices.DeleteFunc(call.participants, func(p *relay.Conn) bool { return p == c })
	if len(call.participants) == 0 {
		delete(r.table, id)
	}
}

// Forget implements relay.Forgetter.
func (r *hubRule) Forget(c *relay.Conn) {
	delete(r.budgets, c)
	for id := range r.table {
		r.leave(id, c)
	}
}

func (r *hubRule) route(c *relay.Conn, f wire.Media, frame []byte, now time.Time) {
	if len(f.CT) > wire.MaxMedia {
		c.Refuse(wire.TooLarge.Stating(wire.MaxMedia))
		return
	}
	if r.budgets[c] == nil {
		r.budgets[c] = &mediaBudget{}
	}
	budget, call := r.budgets[c], r.table[f.Call]
	switch refusal, within := budget.spend(f, now); {
	case !within && budget.mayComplain(now):
		c.Refuse(refusal)
	case !within:
	case call == nil || !slices.Contains(call.participants, c):
		c.Refuse(wire.NotAdmitted)
	default:
		call.usedAt = now
		for _, p := range call.participants {
			if p != c {
				r.cfg.Profile.OfferMedia(p, frame)
			}
		}
	}
}

// mediaBudget is what one connection has sent lately.
type mediaBudget struct {
	streams                []streamSecond
	minuteFrom, complained time.Time
	bytes                  int
}

type streamSecond struct {
	call   wire.CallID
	stream [4]byte
	from   time.Time
	frames int
}

func (b *mediaBudget) spend(f wire.Media, now time.Time) (refusal wire.Error, within bool) {
	if now.Sub(b.minuteFrom) >= time.Minute {
		b.minuteFrom, b.bytes = now, 0
	}
	b.streams = slices.DeleteFunc(b.streams, func(s streamSecond) bool { return now.Sub(s.from) >= time.Second })
	i := slices.IndexFunc(b.streams, func(s streamSecond) bool { return s.stream == f.Stream && s.call == f.Call })
	switch {
	case b.bytes+len(f.CT) > wire.MediaBytes:
		return wire.IngressLimited.After(60).Stating(wire.MediaBytes), false
	case i < 0 && len(b.streams) == wire.MaxStreams:
		return wire.IngressLimited.After(1).Stating(wire.MaxStreams), false
	case i < 0:
		b.streams = append(b.streams, streamSecond{f.Call, f.Stream, now, 1})
	case b.streams[i].frames == wire.StreamBudget:
		return wire.IngressLimited.After(1).Stating(wire.StreamBudget), false
	default:
		b.streams[i].frames++
	}
	b.bytes += len(f.CT)
	return refusal, true
}

// mayComplain allows one refusal a second, so that a flood of media does not cause a flood of refusals.
func (b *mediaBudget) mayComplain(now time.Time) bool {
	if now.Sub(b.complained) < time.Second {
		return false
	}
	b.complained = now
	return true
}
