package presence

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"sync"

	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/protocol/wire"
)

// Secret is the root of every key and group id of a run.
type Secret [32]byte

// Keyring is the key material of one workspace.
type Keyring struct {
	Signer  Signer
	Groups  []wire.ID
	Members []Key
	// Root signs the workspace's delegation certificates.
	Root Key

	index map[wire.ID]int // only for a workspace with too many groups to search
	seals []cipher.AEAD   // an AES-128-GCM key for each group stands in for MLS
}

func (s Secret) derive(purpose byte, workspace, index int) wire.ID {
	var in [49]byte
	copy(in[:], s[:])
	in[32] = purpose
	binary.BigEndian.PutUint64(in[33:], uint64(workspace))
	binary.BigEndian.PutUint64(in[41:], uint64(index))
	return blake3.Sum256(in[:])
}

// Group is the id of one of a workspace's groups.
func (s Secret) Group(workspace, group int) wire.ID { return s.derive('g', workspace, group) }

// Keyring derives a workspace's keys.
func (s Secret) Keyring(signer Signer, workspace, members, groups int) *Keyring {
	k := &Keyring{Signer: signer, Members: make([]Key, members), Root: signer.Key(s.derive('r', workspace, 0))}
	for i := range k.Members {
		k.Members[i] = signer.Key(s.derive('m', workspace, i))
	}
	for g := range groups {
		key := s.derive('s', workspace, g)
		block, _ := aes.NewCipher(key[:16]) // fails only on a wrong key length
		seal, _ := cipher.NewGCM(block)     // fails only on a wrong block size
		k.Groups, k.seals = append(k.Groups, s.Group(workspace, g)), append(k.seals, seal)
	}
	k.UseGroups(k.Groups)
	return k
}

// Unfounded is the id of a group that is not among the keyring's, for a workspace that nobody has founded.
func (k *Keyring) Unfounded() wire.ID { return wire.EntryHash(k.Root.Public(), k.Groups[0]) }

// UseGroups replaces the ids of the groups, one for each. The keys that seal their frames stay the same.
func (k *Keyring) UseGroups(ids []wire.ID) {
	k.Groups = ids
	if len(ids) > fewGroups {
		k.index = make(map[wire.ID]int, len(ids))
		for g, id := range ids {
			k.index[id] = g
		}
	}
}

const fewGroups = 4

// GroupIndex finds a group of this workspace, or returns -1.
func (k *Keyring) GroupIndex(id wire.ID) int {
	for i := range min(len(k.Groups), fewGroups) {
		if k.Groups[i] == id {
			return i
		}
	}
	if i, found := k.index[id]; found {
		return i
	}
	return -1
}

// Label says who sealed a ciphertext, for which kind of frame, and with which number. It is the
// nonce, so it leads the ciphertext in the clear and cannot be altered.
type Label struct {
	Holds  Content
	Member int
	Number uint64
}

// Content is the kind of frame that a ciphertext was sealed for. Each kind has numbers of its own.
type Content uint8

// The contents.
const (
	ABeat Content = iota
	AnEnvelope
	ACommit
	ASignal
	Sound
	AFile
)

const (
	nonceSize    = 12
	sealOverhead = nonceSize + 2 + 16 // the nonce, the body's length and the tag
)

// ReadLabel returns what a ciphertext claims to be. Only Open proves it.
func ReadLabel(ct []byte) (Label, bool) {
	if len(ct) < sealOverhead {
		return Label{}, false
	}
	return Label{Content(ct[0]), int(binary.BigEndian.Uint16(ct[2:])), binary.BigEndian.Uint64(ct[4:])}, true
}

// Seal encrypts a body for a group, padded so that the result has size bytes if the body allows.
func (k *Keyring) Seal(group int, l Label, body []byte, size int) []byte {
	ct := make([]byte, max(size, len(body)+sealOverhead))
	ct[0] = byte(l.Holds)
	binary.BigEndian.PutUint16(ct[2:], uint16(l.Member))
	binary.BigEndian.PutUint64(ct[4:], l.Number)
	plain := ct[nonceSize : len(ct)-16]
	binary.BigEndian.PutUint16(plain, uint16(len(body)))
	copy(plain[2:], body)
	k.seals[group].Seal(plain[:0], ct[:nonceSize], plain, nil)
	return ct
}

// Open returns the body of a ciphertext that a member sealed for that group.
func (k *Keyring) Open(group int, ct []byte) ([]byte, bool) {
	if len(ct) < sealOverhead {
		return nil, false
	}
	buffer := plaintexts.Get().(*[]byte)
	defer plaintexts.Put(buffer)
	plain, err := k.seals[group].Open((*buffer)[:0], ct[:nonceSize], ct[nonceSize:], nil)
	if err != nil {
		return nil, false
	}
	*buffer = plain
	return bytes.Clone(plain[2 : 2+binary.BigEndian.Uint16(plain)]), true
}

// plaintexts lends buffers to decrypt into, since most of a large frame is padding that nobody keeps.
var plaintexts = sync.Pool{New: func() any { return new([]byte) }}
