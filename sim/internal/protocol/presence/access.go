package presence

import (
	"slices"

	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/protocol/wire"
)

// AccessChange asks for a new access set, which lets in all of a workspace's devices but those that are Outside. A fleet asks, and whoever
// holds the workspace's signing key publishes the set: the coordinator on real sockets, and the engine in virtual time.
type AccessChange struct {
	Workspace int
	Outside   []int
}

// AccessOutcome is what became of an AccessChange. The zero value says that the relay accepted the set.
type AccessOutcome struct {
	Failure string
	// Own says that the failure is not the relay's, and that another try would not mend it.
	Own bool
}

// Inside lists the public keys of a workspace's devices, but for those that are outside.
func (k *Keyring) Inside(outside []int) (inside []wire.ID) {
	for i := range k.Members {
		if !slices.Contains(outside, i) {
			inside = append(inside, k.Members[i].Public())
		}
	}
	return inside
}

// Recovery is the one recovery key that a relay wants in every set. It can be worked out only by whoever has the root key.
func (k *Keyring) Recovery() Key {
	seed := k.Signer.Sign(&k.Root, []byte("recovery"))
	return k.Signer.Key(blake3.Sum256(seed[:]))
}

// AccessSet returns the set that comes after the one in state, signed by the workspace's root key.
func (k *Keyring) AccessSet(outside []int, state wire.AccessState, issuedAt uint64) wire.AccessSet {
	recovery, root := new(k.Recovery()).Public(), k.Root.Public()
	var entries []wire.ID
	for _, key := range append(k.Inside(outside), root, recovery) {
		entries = append(entries, wire.EntryHash(key, state.Salt))
	}
	set := wire.AccessSet{
		Workspace: blake3.Sum256(root[:]), IssuedAt: issuedAt, Entries: wire.SortedIDs(entries),
		Authorizers: []wire.ID{root}, Recovery: []wire.ID{recovery}, Signer: root,
	}
	if state.Head != nil {
		set.Version, set.Previous = state.Head.Version+1, state.Head.Digest
	}
	set.Signature = k.Signer.Sign(&k.Root, set.Signed())
	return set
}
