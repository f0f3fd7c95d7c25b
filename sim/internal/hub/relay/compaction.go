package relay

import (
	"slices"

	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/protocol/wire"
)

// This file is what a compaction leaves of a group. The hub stores each as an envelope of a group that no device
// can name, and from then on hides what it deleted. So a store only ever grows, and its file gives no space back.

// cut says that of the envelopes below a seq, only the anchors are left.
type cut struct {
	Below   uint64
	Anchors wire.Items
}

func (c *cut) hides(seq uint64) bool { return seq < c.Below && len(c.Anchors.Between(seq, seq+1)) == 0 }

func (c *cut) add(next cut) {
	c.Below = max(c.Below, next.Below)
	for _, a := range next.Anchors {
		if len(c.Anchors.Between(a.Seq, a.Seq+1)) == 0 {
			c.Anchors = slices.Insert(c.Anchors, c.Anchors.Index(a.Seq), a)
		}
	}
}

func cutShelf(g *Group) wire.ID { return blake3.Sum256(append([]byte("cuts of "), g.id[:]...)) }

// cutOf reads a group's compactions from the store, the first time that they are needed.
func (h *Hub) cutOf(g *Group) *cut {
	if g.cut == nil {
		g.cut = &cut{}
		for _, item := range h.cfg.Store.Items(cutShelf(g), 0, wire.EndOfLog) {
			var c cut
			stored, _ := wire.ViewPush(h.cfg.Store.Frame(cutShelf(g), item.Seq))
			_ = wire.Unmarshal(stored.CT, &c) // one that cannot be read hides nothing
			g.cut.add(c)
		}
	}
	return g.cut
}

// items lists the envelopes that a group still holds from lower up to upper, exclusive.
func (h *Hub) items(g *Group, lower, upper uint64) wire.Items {
	c := h.cutOf(g)
	if lower >= c.Below {
		return h.cfg.Store.Items(g.id, lower, upper)
	}
	return slices.Concat(c.Anchors.Between(lower, max(lower, min(upper, c.Below))), h.cfg.Store.Items(g.id, c.Below, upper))
}

// from returns that seq, or if a compaction has deleted it, the next one that the compaction spared.
func (h *Hub) from(g *Group, seq uint64) uint64 {
	if c := h.cutOf(g); seq < c.Below {
		return c.Anchors[c.Anchors.Index(seq)].Seq // the checkpoint at Below is an anchor too
	}
	return seq
}

// Deleted returns the seq that an envelope had until a compaction deleted it, or 0.
func (h *Hub) Deleted(g *Group, hash wire.ID) uint64 {
	if c := h.cutOf(g); c.Below > 0 {
		if seq := h.cfg.Store.Seq(g.id, hash); c.hides(seq) {
			return seq
		}
	}
	return 0
}

// Compact returns the write that deletes a group's envelopes below a checkpoint, but for the snapshots and the anchors of
// earlier compactions, and then answers the connection. If the group lacks any of those that are named, it counts them instead.
func (h *Hub) Compact(c *Conn, g *Group, checkpoint wire.ID, snapshots []wire.ID) (w *Write, missing int) {
	store, have := h.cfg.Store, h.cutOf(g)
	next := cut{Below: store.Seq(g.id, checkpoint)}
	for _, hash := range append(snapshots, checkpoint) {
		seq := store.Seq(g.id, hash)
		if next.add(cut{Anchors: wire.Items{{Seq: seq, Hash: hash}}}); seq == 0 || have.hides(seq) {
			missing++
		}
	}
	if missing > 0 {
		return nil, missing
	}
	return &Write{Envelope: wire.NewEnvelope(cutShelf(g), wire.Marshal(next)), From: c, Then: func(*Write) {
		var done wire.Dropped
		from := min(have.Below, next.Below)
		done.Deleted, done.Bytes = store.Size(g.id, from, next.Below)
		have.add(next)
		for _, a := range have.Anchors.Between(from, next.Below) {
			rows, bytes := store.Size(g.id, a.Seq, a.Seq+1)
			done.Deleted, done.Bytes = done.Deleted-rows, done.Bytes-bytes
		}
		done.Kept, g.fingerprints = uint64(have.Anchors.Index(next.Below)), nil
		c.Reply(done.Frame())
	}}, 0
}

// Authorizers lists the keys that may sign for a connection's workspace. It is nil for an open one with no access set, where any key may.
func (h *Hub) Authorizers(c *Conn) []wire.ID {
	if set := h.guard(c).Set; set != nil {
		return set.Authorizers
	}
	return nil
}
