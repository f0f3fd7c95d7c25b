package relay

import (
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
	case !gate.lists(key):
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
	c.workspace = theWorkspace
	h.letIn(c, key, 1)
}

// changeSet stores the next access set, and with the first one the groups that its publisher named.
func (h *Hub) changeSet(c *Conn, set *wire.AccessSet) bool {
	next := *h.cfg.Gate
	if c.handshake != nil {
		next = h.withGroups(c.handshake.groups)
	}
	next.Set = set
	return h.change(next)
}
