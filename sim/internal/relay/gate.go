package relay

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"wealdsim/sim/internal/wire"
)

// Gate makes a hub what a self-hosted relay is: it has one workspace, which one invite founds,
// and it lets in only the devices of that workspace's access set.
type Gate struct {
	Token [16]byte
	Code  string
	Salt  wire.ID
	// Founder is the key that holds the invite's seat, once one does.
	Founder *wire.ID
	// Set is nil until the workspace is founded.
	Set    *wire.AccessSet
	Groups []wire.ID
	// Save, if set, stores the gate. It is called before a change takes effect, and an error undoes that.
	Save func(Gate) error `cbor:"-"`
}

// theWorkspace is the number of a gated hub's only workspace.
const theWorkspace = 1

// accessBudget is the ACCESS frames a minute that a connection may send.
const accessBudget = 30

// change replaces the gate, unless that cannot be saved.
func (h *Hub) change(next Gate) bool {
	if next.Save != nil && next.Save(next) != nil {
		return false
	}
	*h.cfg.Gate = next
	h.knowGroups()
	return true
}

func (h *Hub) knowGroups() {
	for _, id := range h.cfg.Gate.Groups[len(h.groups):] {
		h.groups[id] = &Group{id: id, workspace: theWorkspace}
	}
}

// withGroups returns the gate with those groups too, as far as the workspace has room.
func (h *Hub) withGroups(named []wire.ID) Gate {
	next := *h.cfg.Gate
	for _, id := range named {
		if h.groups[id] == nil && len(next.Groups) < wire.MaxWorkspaceGroups && !slices.Contains(next.Groups[len(h.groups):], id) {
			next.Groups = append(next.Groups, id)
		}
	}
	return next
}

// atGate handles a JOIN or an ACCESS, and reports whether the frame was one.
func (h *Hub) atGate(c *Conn, frame []byte, now time.Time) bool {
	if f, ok := wire.As[wire.Join](frame); ok {
		h.reserve(c, f, now)
		return true
	}
	f, ok := wire.As[wire.Access](frame)
	if !ok || c.stage != admitted {
		return false
	}
	gate := h.cfg.Gate
	switch {
	case !c.Spend(f, accessBudget, now):
		c.Refuse(OverBudget(accessBudget))
	case len(f.Body) > 0:
		h.publish(c, f.Body)
	case gate.Set == nil:
		c.Reply(wire.Access{Body: wire.Marshal(wire.AccessState{Salt: gate.Salt})})
	default:
		head := &wire.AccessHead{Version: gate.Set.Version, Digest: gate.Set.Digest()}
		c.Reply(wire.Access{Body: wire.Marshal(wire.AccessState{Salt: gate.Salt, Head: head})})
	}
	return true
}

// reserve gives the invite's one seat away. Unlike the real relay, the hub never takes it back.
func (h *Hub) reserve(c *Conn, f wire.Join, now time.Time) {
	var r wire.Reservation
	next := *h.cfg.Gate
	unread := wire.Unmarshal(f.Body, &r)
	if unread != nil || r.Step != 0 || r.Token != next.Token || !strings.EqualFold(r.Code, next.Code) || next.Founder != nil {
		c.Refuse(wire.SeatsExhausted)
		return
	}
	next.Founder = &r.Key
	if !h.change(next) {
		c.Refuse(wire.Backpressure)
		return
	}
	c.Reply(wire.Join{Body: wire.Marshal(wire.Reserved{Until: uint64(now.Add(10 * time.Minute).UnixMilli())})})
}

// admitAtGate lets in a key that is in the access set, or before there is one, the key that holds the invite.
func (h *Hub) admitAtGate(c *Conn, key wire.ID) {
	gate, named := h.cfg.Gate, c.handshake.groups
	founding := gate.Set == nil && gate.Founder != nil && *gate.Founder == key
	switch {
	case founding: // its groups are made with the first set, so the handshake is kept until then
	case !slices.ContainsFunc(named, func(id wire.ID) bool { return h.groups[id] != nil }):
		c.Expel(wire.GroupUnknown)
		return
	case !lists(gate.Set.Entries, wire.EntryHash(key, gate.Salt)):
		c.Expel(wire.NotAdmitted)
		return
	default:
		next := h.withGroups(named)
		if len(next.Groups) > len(gate.Groups) && !h.change(next) {
			c.Expel(wire.Backpressure)
			return
		}
		c.handshake = nil
	}
	c.stage, c.key, c.workspace = admitted, key, theWorkspace
	h.inside = append(h.inside, c)
	c.place = len(h.inside)
	c.Reply(wire.AuthAck{Build: hubBuild, Enforced: 1})
}

// leaveGate forgets a connection that has closed.
func (h *Hub) leaveGate(c *Conn) {
	if c.place == 0 {
		return
	}
	last := len(h.inside) - 1
	h.inside[c.place-1], h.inside[last].place = h.inside[last], c.place
	h.inside[last], h.inside = nil, h.inside[:last]
}

// publish takes the next access set, and ends the connections of the devices that it leaves out.
func (h *Hub) publish(c *Conn, body []byte) {
	var set wire.AccessSet
	unread := wire.Unmarshal(body, &set)
	switch {
	case unread != nil || !wellFormed(set.Entries) || !wellFormed(set.Authorizers) || !wellFormed(set.Recovery):
		c.Refuse(wire.Malformed)
		return
	case !h.cfg.Gate.allows(set):
		c.Refuse(wire.NotAdmitted)
		return
	case !h.cfg.Signer.Verify(set.Signer, set.Signed(), set.Signature):
		c.Refuse(wire.Noncanonical)
		return
	}
	next := *h.cfg.Gate
	if c.handshake != nil {
		next = h.withGroups(c.handshake.groups)
	}
	next.Set = &set
	if !h.change(next) {
		c.Refuse(wire.Backpressure)
		return
	}
	for _, other := range h.inside {
		if !lists(set.Entries, wire.EntryHash(other.key, next.Salt)) {
			other.End()
		}
	}
	digest := set.Digest()
	c.Reply(wire.Access{Body: digest[:]})
}

// allows reports whether a set may follow the present one. The hub knows nothing of recovery, so only an authorizer may sign.
func (g *Gate) allows(set wire.AccessSet) bool {
	for _, key := range slices.Concat(set.Authorizers, set.Recovery) {
		if !lists(set.Entries, wire.EntryHash(key, g.Salt)) {
			return false
		}
	}
	prior := g.Set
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
