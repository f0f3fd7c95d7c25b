package envelopes

import (
	"time"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// hubRule is what the hub does with an envelope: it is committed, then fanned out, then acknowledged.
type hubRule struct {
	hub    *relay.Hub
	cfg    relay.Config
	minute int64
	spent  map[wire.ID]*allowance // by device, in that minute
}

type allowance struct{ frames, bytes int }

func newHubRule(h *relay.Hub, cfg relay.Config) relay.Rule { return &hubRule{hub: h, cfg: cfg} }

// Receive implements relay.Rule.
func (r *hubRule) Receive(c *relay.Conn, frame []byte, now time.Time) (_ *relay.Write, taken bool) {
	e, wellFormed := wire.ViewSend(frame)
	if !wellFormed {
		if _, isSend := wire.As[wire.Send](frame); !isSend {
			return nil, false
		}
	}
	switch limit := r.charge(c.Key(), len(frame), now); {
	case limit > 0:
		c.Refuse(relay.OverBudget(limit))
	case !wellFormed:
		c.Refuse(wire.Noncanonical)
	case e.V != 1:
		c.Refuse(wire.Unsupported)
	case e.Enc > 1 || e.Epoch >= 1<<63:
		c.Refuse(wire.Malformed)
	case e.Enc == 0 && r.cfg.DemandsMLS:
		c.Refuse(wire.PlaintextRefused)
	case len(e.CT) > wire.MaxCiphertext:
		c.Refuse(wire.TooLarge.Stating(wire.MaxCiphertext))
	case e.Address() != e.Hash:
		c.Refuse(wire.HashMismatch)
	default:
		if g := r.hub.Authorize(c, e.Group); g != nil {
			e.TS = uint64(now.UnixMilli())
			return &relay.Write{Envelope: e, Deleted: r.hub.Deleted(g, e.Hash), From: c, Then: func(w *relay.Write) { r.stored(g, w) }}, true
		}
	}
	return nil, true
}

// charge spends a device's allowance, and returns the limit that stands in the way, or 0.
func (r *hubRule) charge(device wire.ID, size int, now time.Time) int {
	if minute := now.Unix() / 60; minute != r.minute || r.spent == nil {
		r.minute, r.spent = minute, map[wire.ID]*allowance{}
	}
	a := r.spent[device]
	if a == nil {
		a = &allowance{}
		r.spent[device] = a
	}
	switch {
	case a.frames >= r.cfg.SendFrames:
		return r.cfg.SendFrames
	case a.bytes+size > r.cfg.SendBytes:
		return r.cfg.SendBytes
	}
	a.frames, a.bytes = a.frames+1, a.bytes+size
	return 0
}

func (r *hubRule) stored(g *relay.Group, w *relay.Write) {
	if w.Frame != nil {
		r.hub.Stats.Envelopes++
		for _, s := range g.Subscribers() {
			if s.Conn != w.From {
				r.cfg.Profile.OfferEnvelope(s, w.Frame)
			}
		}
	}
	w.From.ReplyWith(wire.SendAck{Hash: w.Envelope.Hash, Seq: w.Envelope.Seq}.Encode())
}
