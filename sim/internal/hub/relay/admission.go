package relay

import (
	"slices"
	"strings"
	"time"

	"wealdsim/sim/internal/protocol/wire"
)

// Admission is a hub's one founded workspace: its invite, its access set and its groups.
// A hub that has one behaves as a self-hosted relay does, and lets in only the devices of that access set.
type Admission struct {
	Token [16]byte
	Code  string
	Salt  wire.ID
	// Founder is the key that has redeemed the invite, or nil until one has.
	Founder *wire.ID
	// Set is nil until the workspace is founded.
	Set    *wire.AccessSet
	Groups []wire.ID
	// Save, if set, stores the admission. It is called before a change takes effect, and an error cancels the change.
	Save func(Admission) error `cbor:"-"`
}

// theWorkspace is the number of a founded hub's only workspace.
const theWorkspace = 1

// change replaces the admission, unless that cannot be saved.
func (h *Hub) change(next Admission) bool {
	if next.Save != nil && next.Save(next) != nil {
		return false
	}
	*h.cfg.Admission = next
	h.knowGroups()
	return true
}

func (h *Hub) knowGroups() {
	for _, id := range h.cfg.Admission.Groups[len(h.groups):] {
		h.groups[id] = &Group{id: id, workspace: theWorkspace}
	}
}

// withGroups returns a copy of the admission with the named groups added, as far as the workspace has room.
func (h *Hub) withGroups(named []wire.ID) Admission {
	next := *h.cfg.Admission
	for _, id := range named {
		if h.groups[id] == nil && len(next.Groups) < wire.MaxWorkspaceGroups && !slices.Contains(next.Groups[len(h.groups):], id) {
			next.Groups = append(next.Groups, id)
		}
	}
	return next
}

// reserve answers a JOIN. The first key with the right invite becomes the founder. Unlike on the real relay, that never expires.
func (h *Hub) reserve(c *Conn, f wire.Join, now time.Time) {
	var r wire.Reservation
	next := *h.cfg.Admission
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

// admitListed lets in a key that is in the access set, or before there is one, the key that holds the invite.
func (h *Hub) admitListed(c *Conn, key wire.ID) {
	admission, named := h.cfg.Admission, c.handshake.groups
	founding := admission.Set == nil && admission.Founder != nil && *admission.Founder == key
	switch {
	case founding: // its groups are made with the first set, so the handshake is kept until then
	case !slices.ContainsFunc(named, func(id wire.ID) bool { return h.groups[id] != nil }):
		c.Expel(wire.GroupUnknown)
		return
	case !admission.lists(key):
		c.Expel(wire.NotAdmitted)
		return
	default:
		next := h.withGroups(named)
		if len(next.Groups) > len(admission.Groups) && !h.change(next) {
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
	next := *h.cfg.Admission
	if c.handshake != nil {
		next = h.withGroups(c.handshake.groups)
	}
	next.Set = set
	return h.change(next)
}
