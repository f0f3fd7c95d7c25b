package relay

import (
	"time"

	"wealdsim/sim/internal/wire"
)

// Store keeps envelopes. Append may run while the rest are called; they are never called at the same time as one another.
type Store interface {
	// Append numbers the writes and returns once they would survive a crash. It stores all of them or none.
	Append([]*Write) error
	Head(group wire.ID) uint64
	// Seq finds an envelope by its hash, or returns 0.
	Seq(group, hash wire.ID) uint64
	// Items lists the envelopes from lower up to upper, exclusive.
	Items(group wire.ID, lower, upper uint64) wire.Items
	// Frame returns an envelope as a PUSH frame, or nil.
	Frame(group wire.ID, seq uint64) []byte
}

// Write is an envelope on its way into the store.
type Write struct {
	// The store sets the envelope's Seq: by Number if it is new, or to its first one if not.
	Envelope wire.Envelope
	// Frame is the PUSH of a new envelope, and nil for a duplicate.
	Frame []byte
	// From is the connection that sent it.
	From *Conn
}

// Number gives a new envelope its seq.
func (w *Write) Number(seq uint64) {
	w.Envelope.Seq = seq
	w.Frame = wire.Encode(wire.Push{Envelope: wire.Marshal(w.Envelope)})
}

type allowance struct{ frames, bytes int }

// charge spends a device's allowance, and returns the limit that stands in the way, or 0.
func (h *Hub) charge(device wire.ID, size int, now time.Time) int {
	if minute := now.Unix() / 60; minute != h.minute || h.spent == nil {
		h.minute, h.spent = minute, map[wire.ID]*allowance{}
	}
	a := h.spent[device]
	if a == nil {
		a = &allowance{}
		h.spent[device] = a
	}
	switch {
	case a.frames >= h.cfg.SendFrames:
		return h.cfg.SendFrames
	case a.bytes+size > h.cfg.SendBytes:
		return h.cfg.SendBytes
	}
	a.frames, a.bytes = a.frames+1, a.bytes+size
	return 0
}

func (h *Hub) accept(c *Conn, f wire.Send, now time.Time) *Write {
	if limit := h.charge(c.key, len(f.Envelope), now); limit > 0 {
		c.Refuse(overBudget(limit))
		return nil
	}
	e, err := wire.DecodeEnvelope(f.Envelope)
	switch {
	case err != nil:
		c.Refuse(wire.Noncanonical)
	case e.V != 1:
		c.Refuse(wire.Unsupported)
	case e.Enc > 1 || e.Epoch >= 1<<63:
		c.Refuse(wire.Malformed)
	case len(e.CT) > wire.MaxCiphertext:
		c.Refuse(wire.TooLarge.Stating(wire.MaxCiphertext))
	case e.Address() != e.Hash:
		c.Refuse(wire.HashMismatch)
	case h.authorize(c, e.Group) != nil:
		e.TS = uint64(now.UnixMilli())
		return &Write{Envelope: e, From: c}
	}
	return nil
}

// Stored implements Rules: an envelope is committed, then fanned out, then acknowledged.
func (h *Hub) Stored(w *Write, err error) {
	if err != nil {
		w.From.Refuse(wire.Backpressure)
		return
	}
	if w.Frame != nil {
		h.Stats.Envelopes++
		for _, s := range h.groups[w.Envelope.Group].subscribers {
			if s.Conn != w.From {
				h.cfg.Profile.OfferEnvelope(s, w.Frame)
			}
		}
	}
	w.From.Reply(wire.SendAck{Hash: w.Envelope.Hash, Seq: w.Envelope.Seq})
}
