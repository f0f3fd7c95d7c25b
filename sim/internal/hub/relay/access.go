package relay

import (
	"bytes"
	"slices"
	"time"

	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/protocol/wire"
)

// This file is a workspace's access set: who may publish the next one, and what becomes of the devices that it leaves out.

// openWorkspace is a workspace of a hub that has no Admission. It lets in any key until one of its devices publishes an access set.
type openWorkspace struct {
	// shelf is the id of a hidden group in which the hub stores the workspace's access sets, as envelopes. No device can name it.
	shelf wire.ID
	set   *wire.AccessSet
}

// foundOpenly makes a workspace and returns its number. The first group that its devices name
// identifies it, so that its access set is found again after a restart.
func (h *Hub) foundOpenly(first wire.ID) int {
	w := openWorkspace{shelf: blake3.Sum256(append([]byte("access to "), first[:]...))}
	if head := h.cfg.Store.Head(w.shelf); head > 0 {
		stored, _ := wire.ViewPush(h.cfg.Store.Frame(w.shelf, head))
		w.set = &wire.AccessSet{}
		_ = wire.Unmarshal(stored.CT, w.set) // a set that cannot be read lets nobody in
	}
	h.workspaces = append(h.workspaces, w)
	return len(h.workspaces)
}

// guard returns the Admission that governs a connection's workspace.
// An open workspace gets a temporary one with this connection as its founder, so that anyone may publish the first set.
func (h *Hub) guard(c *Conn) *Admission {
	if h.cfg.Admission != nil {
		return h.cfg.Admission
	}
	return &Admission{Founder: &c.key, Set: h.workspaces[c.workspace-1].set}
}

// letIn completes a handshake, and lists the connection among those that are inside.
func (h *Hub) letIn(c *Conn, key wire.ID, enforced uint8) {
	h.inside = append(h.inside, c)
	c.stage, c.key, c.place = admitted, key, len(h.inside)
	c.Reply(wire.AuthAck{Build: hubBuild, Enforced: enforced})
}

// Strangers is how many connections have not been let in.
func (h *Hub) Strangers() int { return h.Stats.Connections - len(h.inside) }

// forget takes a connection that has closed off the list of those that are inside.
func (h *Hub) forget(c *Conn) {
	if c.place == 0 {
		return
	}
	last := len(h.inside) - 1
	h.inside[c.place-1], h.inside[last].place = h.inside[last], c.place
	h.inside[last], h.inside = nil, h.inside[:last]
}

// access answers a question about the present set, or takes the next one.
func (h *Hub) access(c *Conn, f wire.Access, now time.Time) *Write {
	admission := h.guard(c)
	switch {
	case !c.Spend(f, wire.AccessBudget, now):
		c.Refuse(OverBudget(wire.AccessBudget))
	case len(f.Body) > 0:
		return h.publish(c, f.Body)
	case admission.Set == nil:
		c.Reply(wire.Access{Body: wire.Marshal(wire.AccessState{Salt: admission.Salt})})
	default:
		head := &wire.AccessHead{Version: admission.Set.Version, Digest: admission.Set.Digest()}
		c.Reply(wire.Access{Body: wire.Marshal(wire.AccessState{Salt: admission.Salt, Head: head})})
	}
	return nil
}

func (h *Hub) publish(c *Conn, body []byte) *Write {
	var set wire.AccessSet
	unread := wire.Unmarshal(body, &set)
	switch {
	case unread != nil || !wellFormed(set.Entries) || !wellFormed(set.Authorizers) || !wellFormed(set.Recovery):
		c.Refuse(wire.Malformed)
	case !h.guard(c).allows(set):
		c.Refuse(wire.NotAdmitted)
	case !h.cfg.Signer.Verify(set.Signer, set.Signed(), set.Signature):
		c.Refuse(wire.Noncanonical)
	case h.cfg.Admission == nil:
		return &Write{Envelope: wire.NewEnvelope(h.workspaces[c.workspace-1].shelf, body), From: c, Then: func(*Write) {
			h.workspaces[c.workspace-1].set = &set
			h.enforce(c)
		}}
	case h.changeSet(c, &set):
		h.enforce(c)
	default:
		c.Refuse(wire.Backpressure)
	}
	return nil
}

// enforce ends the connections that the new access set leaves out, and then answers its publisher.
func (h *Hub) enforce(publisher *Conn) {
	admission := h.guard(publisher)
	for _, c := range h.inside {
		if c.workspace == publisher.workspace && !admission.lists(c.key) {
			c.End()
		}
	}
	digest := admission.Set.Digest()
	publisher.Reply(wire.Access{Body: digest[:]})
}

// lists reports whether the present set has an entry for that key.
func (g *Admission) lists(key wire.ID) bool { return lists(g.Set.Entries, wire.EntryHash(key, g.Salt)) }

// allows reports whether a set may follow the present one. The hub knows nothing of recovery, so only an authorizer may sign.
func (g *Admission) allows(set wire.AccessSet) bool {
	for _, key := range slices.Concat(set.Authorizers, set.Recovery) {
		if !lists(set.Entries, wire.EntryHash(key, g.Salt)) {
			return false
		}
	}
	prior := g.Set
	if len(set.Pending) > 0 {
		return false
	}
	if prior == nil {
		return set.Version == 0 && set.Previous == wire.ID{} && set.Signer == *g.Founder && lists(set.Authorizers, set.Signer)
	}
	keepsOne := func(before, after []wire.ID) bool {
		return slices.ContainsFunc(before, func(key wire.ID) bool { return lists(after, key) })
	}
	return set.Version == prior.Version+1 && set.Previous == prior.Digest() && set.Workspace == prior.Workspace &&
		lists(prior.Authorizers, set.Signer) && keepsOne(prior.Authorizers, set.Authorizers) && keepsOne(prior.Recovery, set.Recovery)
}

func lists(sorted []wire.ID, id wire.ID) bool {
	_, found := slices.BinarySearchFunc(sorted, id, func(a, b wire.ID) int { return bytes.Compare(a[:], b[:]) })
	return found
}

// wellFormed reports whether one of a set's lists is within its bounds, sorted, and free of repeats.
func wellFormed(ids []wire.ID) bool {
	return len(ids) > 0 && len(ids) <= wire.MaxEntries && slices.Equal(ids, slices.Compact(wire.SortedIDs(ids)))
}
