package founder

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	keyComment = "# This key decides who may use one Weald relay. Keep it secret. If it is lost, that relay needs a new database.\n"
	keyFormat  = "wealdsim-key-1"
	// foundedMark is added to the file once the founding is complete. Nothing else in a key file ever changes.
	foundedMark = "founded"
	mostKeyFile = 4096
)

// ErrNotAKey marks a file that holds something else.
var ErrNotAKey = errors.New("it is not a key that `wealdsim found` wrote")

// Key is the founder's secret, from which every key and group id of the workspace is derived.
type Key struct {
	seed wire.ID
	// invite is the digest of the token that the key was made for.
	invite  wire.ID
	founded bool
}

// Format keeps the secret out of anything that is printed.
func (Key) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[key]") }

func (k Key) derive(purpose string) (id wire.ID) {
	blake3.DeriveKey("wealdsim founder "+purpose, k.seed[:], id[:])
	return id
}

func (k Key) root() *presence.Key     { return new(presence.Ed25519{}.Key(k.derive("root"))) }
func (k Key) recovery() *presence.Key { return new(presence.Ed25519{}.Key(k.derive("recovery"))) }
func (k Key) ledgerGroup() wire.ID    { return k.derive("ledger") }

// accessSet is the signed set that follows the state, and lets in those entries beside the founder's own two keys.
func (k Key) accessSet(state wire.AccessState, entries []wire.ID, issuedAt uint64) wire.AccessSet {
	root, recovery := k.root(), k.recovery().Public()
	own := []wire.ID{wire.EntryHash(root.Public(), state.Salt), wire.EntryHash(recovery, state.Salt)}
	set := wire.AccessSet{
		Workspace: k.derive("workspace"), IssuedAt: issuedAt, Entries: wire.SortedIDs(append(own, entries...)),
		Authorizers: []wire.ID{root.Public()}, Recovery: []wire.ID{recovery}, Signer: root.Public(),
	}
	if state.Head != nil {
		set.Version, set.Previous = state.Head.Version+1, state.Head.Digest
	}
	set.Signature = presence.Ed25519{}.Sign(root, set.Signed())
	return set
}

// firstSet is the set that founds the workspace. It has no date, so that its digest can be worked out again from the key alone.
func (k Key) firstSet(salt wire.ID) wire.AccessSet {
	return k.accessSet(wire.AccessState{Salt: salt}, nil, 0)
}

// ReadKey reads a key file. Its errors quote nothing from it.
func ReadKey(path string) (Key, error) {
	file, err := os.Open(path)
	if err != nil {
		return Key{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, mostKeyFile))
	if err != nil {
		return Key{}, err
	}
	return parseKey(string(text))
}

func parseKey(text string) (Key, error) {
	var fields []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line, _, _ = strings.Cut(line, "#")
		fields = append(fields, strings.Fields(line)...)
	}
	if len(fields) < 3 || fields[0] != keyFormat {
		return Key{}, ErrNotAKey
	}
	seed, badSeed := hex.DecodeString(fields[1])
	invite, badInvite := hex.DecodeString(fields[2])
	if badSeed != nil || badInvite != nil || len(seed) != len(wire.ID{}) || len(invite) != len(wire.ID{}) {
		return Key{}, fmt.Errorf("%w, or it is damaged", ErrNotAKey)
	}
	return Key{seed: wire.ID(seed), invite: wire.ID(invite), founded: len(fields) > 3 && fields[3] == foundedMark}, nil
}

// createKey makes a key and stores it. The file appears whole or not at all, replaces nothing, and survives a power cut.
func createKey(path string, invite Invite) (Key, error) {
	k := Key{invite: wire.TokenDigest(invite.token)}
	rand.Read(k.seed[:])
	draft, err := os.CreateTemp(filepath.Dir(path), ".wealdsim-key-") // with mode 0600
	if err != nil {
		return Key{}, err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintf(draft, "%s%s\n%x\n%x\n", keyComment, keyFormat, k.seed, k.invite)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return Key{}, err
	}
	if err := os.Link(draft.Name(), path); err != nil {
		return Key{}, err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err == nil {
		_, _ = folder.Sync(), folder.Close() // not every system can flush a folder
	}
	return k, nil
}

func markFounded(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "\n%s\n", foundedMark)
	return errors.Join(err, file.Close())
}
