package relay

import (
	"errors"
	"time"

	"wealdsim/sim/internal/protocol/wire"
)

// mostRemembered is how many fingerprints the hub keeps for a group. Devices describe a whole window in fewer ranges.
const mostRemembered = 512

// span is the seqs from lower up to upper, exclusive.
type span struct{ lower, upper uint64 }

func (h *Hub) reconcile(c *Conn, f wire.Recon, now time.Time) {
	if !c.Spend(wire.Recon{}, wire.ReconBudget, now) {
		c.Refuse(OverBudget(wire.ReconBudget))
		return
	}
	g := h.Authorize(c, f.Group)
	if g == nil {
		return
	}
	incoming, err := wire.DecodeRanges(f.Payload)
	if errors.Is(err, wire.ErrNoncanonical) {
		c.Refuse(wire.Noncanonical)
		return
	} else if err != nil {
		c.Refuse(wire.Malformed)
		return
	}
	store := h.cfg.Store
	head := store.Head(g.id)
	window := span{head + 1 - min(head, wire.ReconWindow), head + 1}
	h.skipKnown(g, incoming, window)
	reply := wire.RelayAnswer(incoming,
		func(lower, upper uint64) wire.Items {
			return h.items(g, max(lower, window.lower), min(upper, window.upper))
		},
		func(hash wire.ID) bool { return h.backfill(c, store.Frame(g.id, store.Seq(g.id, hash))) })
	h.cfg.Profile.Answer(c, wire.Encode(wire.Recon{Group: g.id, Payload: wire.EncodeRanges(reply)}))
}

// skipKnown turns each wide range whose fingerprint is right into a skip. It remembers those fingerprints, since all of a
// group's members describe its history alike, and a log changes only at its end until it is compacted.
func (h *Hub) skipKnown(g *Group, incoming []wire.Range, window span) {
	var s span
	for i, r := range incoming {
		s = span{max(s.upper, 1), r.Upper}
		if r.Mode != wire.Fingerprinted || s.lower < window.lower || s.upper > window.upper || s.upper < s.lower+wire.WideRange {
			continue
		}
		if _, known := g.fingerprints[s]; !known {
			if g.fingerprints == nil || len(g.fingerprints) == mostRemembered {
				g.fingerprints = map[span]wire.ID{}
			}
			g.fingerprints[s] = h.items(g, s.lower, s.upper).Fingerprint()
		}
		if g.fingerprints[s] == r.Fingerprint {
			incoming[i] = wire.Range{Upper: r.Upper}
		}
	}
}

// Reconciled is how many of a group's rows wealdrelay would read for any RECON. Virtual time charges for them.
func (h *Hub) Reconciled(group wire.ID) int {
	head, removed := h.cfg.Store.Head(group), h.cfg.Store.Removed(group)
	if g := h.groups[group]; g != nil {
		removed = max(removed, min(h.cutOf(g).Below, head))
	}
	return int(min(head-removed, wire.ReconWindow))
}
