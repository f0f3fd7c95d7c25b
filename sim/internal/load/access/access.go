// Package access is how a run says who may use a workspace. A fleet asks for a Change, and whoever holds the workspace's
// signing key carries it out: the coordinator on real sockets, and the engine in virtual time.
package access

import (
	"slices"

	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// Change asks for a new access set, which lets in all of a workspace's devices but those that are Outside.
type Change struct {
	Workspace int
	Outside   []int
}

// Outcome is what became of a Change. The zero value says that the relay accepted the set.
type Outcome struct {
	Failure string
	// Own says that the failure is not the relay's, and that another try would not mend it.
	Own bool
}

// Inside lists the public keys of a workspace's devices, but for those that are outside.
func Inside(keys *presence.Keyring, outside []int) (inside []wire.ID) {
	for i := range keys.Members {
		if !slices.Contains(outside, i) {
			inside = append(inside, keys.Members[i].Public())
		}
	}
	return inside
}

// Set is the set that follows the state, signed by the workspace's root key.
func Set(keys *presence.Keyring, outside []int, state wire.AccessState, issuedAt uint64) wire.AccessSet {
	// A relay wants one recovery key in every set. This one can be worked out only by whoever has the root key.
	seed := keys.Signer.Sign(&keys.Root, []byte("recovery"))
	recovery, root := new(keys.Signer.Key(blake3.Sum256(seed[:]))).Public(), keys.Root.Public()
	var entries []wire.ID
	for _, key := range append(Inside(keys, outside), root, recovery) {
		entries = append(entries, wire.EntryHash(key, state.Salt))
	}
	set := wire.AccessSet{
		Workspace: blake3.Sum256(root[:]), IssuedAt: issuedAt, Entries: wire.SortedIDs(entries),
		Authorizers: []wire.ID{root}, Recovery: []wire.ID{recovery}, Signer: root,
	}
	if state.Head != nil {
		set.Version, set.Previous = state.Head.Version+1, state.Head.Digest
	}
	set.Signature = keys.Signer.Sign(&keys.Root, set.Signed())
	return set
}
