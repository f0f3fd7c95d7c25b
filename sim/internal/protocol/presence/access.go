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

// Deputy is the workspace's second authorizer, without whom a deletion would have to wait for a week. Like Recovery, it follows from the root key.
func (k *Keyring) Deputy() *Key {
	seed := k.Signer.Sign(&k.Root, []byte("deputy"))
	return new(k.Signer.Key(blake3.Sum256(seed[:])))
}

// Endorse has those keys sign a destruction as its authorizers.
func (k *Keyring) Endorse(d wire.Destruction, by ...*Key) wire.Destruction {
	for _, key := range by {
		d.Authorizers = slices.Compact(wire.SortedIDs(append(d.Authorizers, key.Public())))
	}
	for _, key := range by {
		d.Signatures = append(d.Signatures, wire.Endorsement{Key: key.Public(), Signature: k.Signer.Sign(key, d.Signed())})
	}
	return d
}

// SignDrop has a group's verifier sign an order.
func (k *Keyring) SignDrop(group int, o wire.DropOrder) wire.DropOrder {
	o.Signature = k.Signer.Sign(k.Verifier(group), o.Signed())
	return o
}

// AccessSet returns the set that comes after the one in state, signed by the workspace's root key. The deputy is in it unless the devices leave no room.
func (k *Keyring) AccessSet(outside []int, state wire.AccessState, issuedAt uint64) wire.AccessSet {
	recovery, root := new(k.Recovery()).Public(), k.Root.Public()
	authorizers := []wire.ID{root}
	if len(k.Members) < wire.MaxDevices {
		authorizers = wire.SortedIDs(append(authorizers, k.Deputy().Public()))
	}
	var entries []wire.ID
	for _, key := range slices.Concat(k.Inside(outside), authorizers, []wire.ID{recovery}) {
		entries = append(entries, wire.EntryHash(key, state.Salt))
	}
	set := wire.AccessSet{
		Workspace: blake3.Sum256(root[:]), IssuedAt: issuedAt, Entries: wire.SortedIDs(entries),
		Authorizers: authorizers, Recovery: []wire.ID{recovery}, Signer: root,
	}
	if state.Head != nil {
		set.Version, set.Previous = state.Head.Version+1, state.Head.Digest
	}
	set.Signature = k.Signer.Sign(&k.Root, set.Signed())
	return set
}
