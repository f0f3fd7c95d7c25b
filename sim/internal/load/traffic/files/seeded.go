package files

import (
	"encoding/binary"
	"errors"

	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// OldManifest is the newest manifest of a group that has been sent so many files, of which it lists those that fit. The files have no bodies.
func OldManifest(keys *presence.Keyring, group, files int) wire.Manifest {
	id, hashes := keys.Groups[group], make([]wire.ID, min(files, wire.MaxManifest))
	for i := range hashes {
		hashes[i] = blake3.Sum256(binary.BigEndian.AppendUint32(id[:], uint32(i)))
	}
	at := wire.Position{Next: uint64(len(hashes))}
	if at.Next > 1 {
		at.Previous = &id // The manifests before it are not seeded, and nothing follows this link.
	}
	return keys.Manifest(group, at, hashes)
}

// EachOld calls f with the control and the newest manifest of each group of those workspaces that has old files.
func EachOld(p *plan.Plan, workspaces []plan.Workspace, secret presence.Secret, signer presence.Signer, f func(plan.Workspace, wire.Control, wire.Manifest) error) error {
	for _, w := range workspaces {
		var keys *presence.Keyring
		for g, files := range p.OldFiles(w) {
			if files == 0 {
				continue
			}
			if keys == nil {
				keys = secret.Keyring(signer, w.Index, 0, w.Groups)
			}
			if err := f(w, keys.Genesis(g), OldManifest(keys, g, files)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Age gives a hub's store the claims of those workspaces' old files.
func Age(store relay.FileStore, p *plan.Plan, workspaces []plan.Workspace, secret presence.Secret, signer presence.Signer) error {
	return EachOld(p, workspaces, secret, signer, func(_ plan.Workspace, c wire.Control, m wire.Manifest) error {
		return errors.Join(store.Keep(controlsName(c.Group), wire.Marshal([]wire.Control{c})), store.Keep(positionName(c.Group), wire.Marshal(after(m))))
	})
}
