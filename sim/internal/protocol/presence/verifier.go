package presence

import (
	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/protocol/wire"
)

// Verifier is the key that signs a group's retention records. It follows from the group's id and not from the run's secret,
// because a relay takes only one first control for a group, and a later run may use the group again.
func (k *Keyring) Verifier(group int) *Key {
	key := k.Signer.Key(blake3.Sum256(append([]byte("verifier of "), k.Groups[group][:]...)))
	return &key
}

// Genesis is a group's control for epoch 0.
func (k *Keyring) Genesis(group int) wire.Control {
	key := k.Verifier(group)
	c := wire.Control{Group: k.Groups[group], Verifier: key.Public()}
	c.Signature = k.Signer.Sign(key, c.Signed())
	return c
}

// Manifest signs the list that follows a position of a group's chain.
func (k *Keyring) Manifest(group int, at wire.Position, files []wire.ID) wire.Manifest {
	m := wire.Manifest{Group: k.Groups[group], Epoch: at.Epoch, Sequence: at.Next, Previous: at.Previous, Files: files}
	m.Signature = k.Signer.Sign(k.Verifier(group), m.Signed())
	return m
}
