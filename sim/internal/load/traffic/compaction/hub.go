package compaction

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/traffic/files"
	"wealdsim/sim/internal/protocol/wire"
)

// soleAuthorizerWaits is how far ahead a workspace that has only one authorizer must date a destruction.
const soleAuthorizerWaits = 7 * 24 * time.Hour

// hubRule is what the hub does with a destruction and with a DROP. It knows no retention policies.
type hubRule struct {
	hub *relay.Hub
	cfg relay.Config
}

func newHubRule(h *relay.Hub, cfg relay.Config) relay.Rule { return &hubRule{h, cfg} }

func destructionName(group wire.ID, kind string, target wire.ID) string {
	return fmt.Sprintf("destruction-%x", wire.Destruction{Group: group, Kind: kind, Target: target}.Digest())
}

// Receive implements relay.Rule.
func (r *hubRule) Receive(c *relay.Conn, frame []byte, now time.Time) (_ *relay.Write, taken bool) {
	if f, ok := wire.As[wire.Drop](frame); ok {
		return r.drop(c, f, now), true
	}
	if f, ok := wire.As[wire.Blob](frame); ok {
		request, err := f.Request()
		if d, ok := request.(wire.Destruction); ok && err == nil {
			r.record(c, d, now)
			return nil, true
		}
	}
	return nil, false
}

func (r *hubRule) record(c *relay.Conn, d wire.Destruction, now time.Time) {
	authorizers, signers := r.hub.Authorizers(c), map[wire.ID]bool{}
	for _, s := range d.Signatures {
		if (authorizers == nil || slices.Contains(authorizers, s.Key)) && r.cfg.Signer.Verify(s.Key, d.Signed(), s.Signature) {
			signers[s.Key] = true
		}
	}
	sole := len(authorizers) == 1 && len(signers) == 1 && d.NotBefore >= uint64(now.Add(soleAuthorizerWaits).Unix())
	switch name := destructionName(d.Group, d.Kind, d.Target); {
	case r.hub.Authorize(c, d.Group) == nil:
	case len(signers) < 2 && !sole:
		c.Refuse(wire.NotAdmitted)
	case r.cfg.Files.Kept(name) == nil && r.cfg.Files.Keep(name, wire.Marshal(d.NotBefore)) != nil:
		c.Refuse(wire.Backpressure)
	default:
		c.Reply(wire.BlobOf(wire.Recorded{Digest: d.Digest()}))
	}
}

func (r *hubRule) drop(c *relay.Conn, f wire.Drop, now time.Time) *relay.Write {
	o, ok := f.Order()
	if !ok {
		c.Refuse(wire.Malformed)
		return nil
	}
	g := r.hub.Authorize(c, o.Group)
	if g == nil {
		return nil
	}
	var reason string
	var notBefore uint64
	switch control, chained := files.NewestControl(r.cfg.Files, o.Group); {
	case !chained:
		reason = "no_retention_chain"
	case o.Epoch != control.Epoch:
		reason = fmt.Sprint("stale_epoch:", control.Epoch)
	case !r.cfg.Signer.Verify(control.Verifier, o.Signed(), o.Signature):
		reason = "bad_signature"
	case o.PolicyVersion != nil || o.Destruction == nil ||
		wire.Unmarshal(r.cfg.Files.Kept(destructionName(o.Group, wire.DropBefore, *o.Destruction)), &notBefore) != nil:
		reason = "no_authorization"
	case uint64(now.Unix()) < notBefore:
		reason = "authorization_not_due"
	default:
		w, missing := r.hub.Compact(c, g, o.Checkpoint, o.Snapshots)
		if missing == 0 {
			return w
		}
		reason = fmt.Sprint("incomplete_manifest:", missing)
	}
	c.Reply(wire.NotDropped{Reason: reason}.Frame())
	return nil
}
