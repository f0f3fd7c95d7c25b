package relay

import (
	"time"

	"wealdsim/sim/internal/protocol/wire"
)

const hubBuild = "wealdsim hub"

type stage uint8

const (
	opened stage = iota
	challenged
	admitted
)

type handshake struct {
	challenge []byte
	groups    []wire.ID
}

func (h *Hub) shakeHands(c *Conn, f wire.Frame, now time.Time) {
	connect, isConnect := f.(wire.Connect)
	auth, isAuth := f.(wire.Auth)
	switch {
	case isConnect && c.stage == opened:
		h.challenge(c, connect, now)
	case isAuth && c.stage == challenged:
		h.admit(c, auth)
	default:
		c.Expel(wire.Malformed)
	}
}

func (h *Hub) challenge(c *Conn, f wire.Connect, now time.Time) {
	switch {
	case f.Version == 0:
		c.Expel(wire.Unsupported)
	case len(f.Groups) > wire.MaxGroups:
		c.Expel(wire.RateLimited.Stating(wire.MaxGroups))
	default:
		c.stage, c.version = challenged, min(f.Version, wire.MaxVersion)
		c.handshake = &handshake{h.cfg.Challenge(), f.Groups}
		c.Reply(wire.ConnectAck{Version: c.version, Clock: uint64(now.UnixMilli())})
		c.Reply(wire.AuthChallenge{Challenge: c.handshake.challenge})
	}
}

// admit lets in any key that signs the challenge, unless the hub's Admission or the workspace's access set leaves it out.
// The first known group whose workspace takes the key picks its workspace. If it named no known group, it founds a new workspace.
func (h *Hub) admit(c *Conn, f wire.Auth) {
	named := c.handshake.groups
	if !h.cfg.Signer.Verify(f.Key, c.handshake.challenge, f.Signature) {
		c.Expel(wire.NotAdmitted)
		return
	}
	if h.cfg.Admission != nil {
		h.admitListed(c, f.Key)
		return
	}
	if len(named) == 0 {
		c.Expel(wire.GroupUnknown)
		return
	}
	known := false
	for i := 0; i < len(named) && c.workspace == 0; i++ {
		if g := h.groups[named[i]]; g != nil {
			known = true
			c.workspace = h.ifListed(g.workspace, f.Key)
		}
	}
	if !known {
		c.workspace = h.ifListed(h.foundOpenly(named[0]), f.Key)
	}
	if c.workspace == 0 {
		c.Expel(wire.NotAdmitted)
		return
	}
	for _, id := range named {
		if h.groups[id] == nil {
			h.groups[id] = &Group{id: id, workspace: c.workspace}
		}
	}
	c.handshake = nil
	h.letIn(c, f.Key, 0)
}

// ifListed returns the number of an open workspace if that lets the key in, and otherwise 0.
func (h *Hub) ifListed(workspace int, key wire.ID) int {
	if g := (Admission{Set: h.workspaces[workspace-1].set}); g.Set != nil && !g.lists(key) {
		return 0
	}
	return workspace
}
