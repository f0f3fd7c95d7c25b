package files

import (
	"errors"
	"fmt"
	"reflect"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the hub's rule for a group's retention chain. The chain is kept with the files, and read anew for each request.

func controlsName(group wire.ID) string { return fmt.Sprintf("controls-%x", group) }
func positionName(group wire.ID) string { return fmt.Sprintf("position-%x", group) }

// kept reads one of the hub's records. It is the zero value if there is none.
func kept[T any](store relay.FileStore, name string) (record T) {
	_ = wire.Unmarshal(store.Kept(name), &record)
	return record
}

// NewestControl returns the epoch and the verifier that a hub with those files holds for a group, if it holds any.
func NewestControl(store relay.FileStore, group wire.ID) (_ wire.Control, found bool) {
	controls := kept[[]wire.Control](store, controlsName(group))
	if len(controls) == 0 {
		return wire.Control{}, false
	}
	return controls[len(controls)-1], true
}

// after is where a chain stands once it has taken a manifest.
func after(m wire.Manifest) wire.Position {
	digest := m.Digest()
	return wire.Position{Epoch: m.Epoch, Next: m.Sequence + 1, Previous: &digest, Files: m.Files}
}

func (r *hubRule) position(group wire.ID) wire.Position {
	p := kept[wire.Position](r.store, positionName(group))
	if control, found := NewestControl(r.store, group); found {
		digest := control.Digest()
		p.Epoch, p.Control = control.Epoch, &digest
	}
	p.Next = max(p.Next, 1)
	return p
}

// record handles a request if it is about the chain. Those spend no budget.
func (r *hubRule) record(c *relay.Conn, request wire.BlobMessage) (taken bool) {
	conclude := func(valid bool, digest wire.ID, keep func() error) {
		switch {
		case !valid:
			c.Refuse(wire.Malformed)
		case keep() != nil:
			c.Refuse(wire.Backpressure)
		default:
			c.Reply(wire.BlobOf(wire.Recorded{Digest: digest}))
		}
	}
	switch q := request.(type) {
	case wire.AskPosition:
		if r.hub.Authorize(c, q.Group) != nil {
			c.Reply(wire.BlobOf(r.position(q.Group)))
		}
	case wire.Control:
		if r.hub.Authorize(c, q.Group) != nil {
			controls, valid := r.withControl(q)
			conclude(valid, q.Digest(), func() error { return r.store.Keep(controlsName(q.Group), wire.Marshal(controls)) })
		}
	case wire.Manifest:
		if r.hub.Authorize(c, q.Group) != nil {
			conclude(r.follows(q), q.Digest(), func() error {
				return errors.Join(r.claim(q), r.store.Keep(positionName(q.Group), wire.Marshal(after(q))))
			})
		}
	default:
		return false
	}
	return true
}

// withControl returns a group's controls with that one among them, if it is the next or is there already. A rival is refused, and freezes nothing.
func (r *hubRule) withControl(q wire.Control) (_ []wire.Control, valid bool) {
	controls := kept[[]wire.Control](r.store, controlsName(q.Group))
	n := uint64(len(controls))
	if q.Epoch != n {
		return controls, q.Epoch < n && controls[q.Epoch].Digest() == q.Digest()
	}
	signer, chained := q.Verifier, q.Previous == nil
	if n > 0 {
		signer, chained = controls[n-1].Verifier, q.Previous != nil && *q.Previous == controls[n-1].Digest()
	}
	return append(controls, q), chained && r.signer.Verify(signer, q.Signed(), q.Signature)
}

// follows reports whether a manifest is the next of its group's chain.
func (r *hubRule) follows(q wire.Manifest) bool {
	control, found := NewestControl(r.store, q.Group)
	at := r.position(q.Group)
	return found && len(q.Files) <= wire.MaxManifest && q.Epoch == at.Epoch && q.Sequence == at.Next &&
		reflect.DeepEqual(q.Previous, at.Previous) && r.signer.Verify(control.Verifier, q.Signed(), q.Signature)
}
