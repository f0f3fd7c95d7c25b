package refusal

import (
	"slices"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the cells about who may change a workspace's access set.

func rootOf(k *presence.Keyring) member { return member{k, &k.Root} }

func setFrame(set wire.AccessSet) []byte { return wire.Encode(wire.Access{Body: wire.Marshal(set)}) }

// accessState adds the steps that ask for the state of a line's access set, and fill in what it returns.
func (t *trial) accessState(l *line) *wire.AccessState {
	state := new(wire.AccessState)
	t.prepare(l, "ACCESS", access.taken, just(access.frame(t, t.Group, 0)))
	t.Do(func() {
		if f, _ := wire.As[wire.Access](l.reply); wire.Unmarshal(f.Body, state) != nil {
			t.spoil("the relay's answer to ACCESS cannot be read")
		}
	})
	return state
}

// closeDoors gives each of the table's workspaces an access set if it has none, since until then the hub lets in any key.
func (t *trial) closeDoors() {
	if t.Reused || bool(t.Plan.Scenario.Relay.ReadOnly) || t.Layout.Probe.Event.Do != scenarios.ProbeRefusals {
		return
	}
	for _, k := range []*presence.Keyring{t.Keys, t.Neighbour} {
		l := t.signIn(plan.Subject, rootOf(k))
		state := t.accessState(l)
		t.prepare(l, "ACCESS", Want{}, func() [][]byte {
			if state.Head != nil {
				return nil
			}
			return [][]byte{setFrame(k.AccessSet(nil, *state, t.Clock.Millis()))}
		})
	}
}

// draft is the next access set, with a key that is not admitted added to its entries. A cell spoils it, and then has it signed.
type draft struct {
	wire.AccessSet
	*trial
	salt     wire.ID
	intruder member
	signer   *presence.Key
}

// promote makes a key an authorizer, and has it sign.
func (d *draft) promote(key *presence.Key) {
	d.Authorizers, d.signer = wire.SortedIDs(append(d.Authorizers, key.Public())), key
	d.Entries = slices.Compact(wire.SortedIDs(append(d.Entries, wire.EntryHash(key.Public(), d.salt))))
}

// publishing is a cell in which by publishes a draft that change has spoiled. If the relay takes it after all, every device of the run is still admitted.
func publishing(name string, way results.Way, tries string, want Want, by func(*trial) *line, change func(*draft)) cell {
	return newCell(access.name, name, way, results.StrangersStayOut, "an access set "+tries, func(t *trial) {
		root := t.signIn(plan.Bystander, rootOf(t.Keys))
		before := t.accessState(root)
		x := t.askLater(by(t), t.Cell.Tries, want, func() [][]byte {
			d := draft{t.Keys.AccessSet(nil, *before, t.Clock.Millis()), t, before.Salt, t.stranger(), &t.Keys.Root}
			d.Entries = wire.SortedIDs(append(d.Entries, wire.EntryHash(d.intruder.key.Public(), d.salt)))
			if change(&d); d.signer != nil {
				d.Signer = d.signer.Public()
				d.Signature = t.Keys.Signer.Sign(d.signer, d.Signed())
			}
			return [][]byte{setFrame(d.AccessSet)}
		})
		after := t.accessState(root)
		t.Do(func() {
			if before.Head != nil && (after.Head == nil || *after.Head != *before.Head) {
				x.Stored++
			}
		})
	}).needing(ownWorkspace).in(accessLane)
}

func accessSets() []cell {
	root := func(t *trial) *line { return t.signIn(plan.Subject, rootOf(t.Keys)) }
	denied, malformed := refused(wire.NotAdmitted), refused(wire.Malformed)
	byRoot := func(name, tries string, want Want, change func(*draft)) cell {
		return publishing(name, results.BadContents, tries, want, root, change)
	}
	padded := func(n int) func(*draft) {
		return func(d *draft) { d.Entries = wire.SortedIDs(append(d.Entries, d.randomIDs(n-len(d.Entries))...)) }
	}
	sized := func(name, tries string, want Want, n int) cell {
		c := publishing(name, results.OverSize, tries, want, root, padded(n))
		c.Check = results.LimitsHold
		return c
	}
	return []cell{
		publishing("not-authorizer", results.NotPermitted, "signed by an ordinary device", denied, (*trial).sender, func(d *draft) { d.signer = d.me.key }),
		publishing("self-promoted", results.NotPermitted, "signed by a device that it makes an authorizer", denied, (*trial).sender, func(d *draft) { d.promote(d.me.key) }),
		publishing("recovery-key", results.NotPermitted, "signed by the recovery key, which it does not replace", denied, root, func(d *draft) {
			d.signer = new(d.Keys.Recovery())
		}),
		publishing("second-founding", results.NotPermitted, "of version 0, signed by a device that it makes an authorizer", denied, (*trial).sender, func(d *draft) {
			d.promote(d.me.key)
			d.Version, d.Previous = 0, wire.ID{}
		}),
		publishing("bad-signature", results.Unproved, "that names the authorizer as its signer, and has the signature of another set", refused(wire.Noncanonical, wire.NotAdmitted),
			(*trial).sender, func(d *draft) { d.signer = nil }),
		publishing("other-workspace", results.OtherWorkspace, "that is rightly signed, from a device of another workspace whose CONNECT named both", denied,
			func(t *trial) *line {
				return t.signIn(plan.Subject, t.neighbour(), slices.Concat(t.Neighbour.Groups, t.Keys.Groups)...)
			}, func(*draft) {}).needing(aNeighbour),
		publishing("set-other-workspace-first", results.OtherWorkspace, "that rightly follows the present one", access.taken, root, func(*draft) {}).theirsFirst(),
		byRoot("stale", "with the present one's version", denied, func(d *draft) { d.Version-- }),
		byRoot("skips-a-version", "that skips a version", denied, func(d *draft) { d.Version++ }),
		byRoot("unchained", "that does not name the present one's digest", denied, func(d *draft) { d.Previous[0] ^= 1 }),
		byRoot("renamed", "with another workspace's id", denied, func(d *draft) { d.Workspace[0] ^= 1 }),
		byRoot("unsorted", "whose entries are not sorted", malformed, func(d *draft) { slices.Reverse(d.Entries) }),
		byRoot("repeated-entry", "that lists an entry twice", malformed, func(d *draft) { d.Entries = slices.Insert(d.Entries, 0, d.Entries[0]) }),
		byRoot("authorizer-not-listed", "with an authorizer that is not among its entries", denied, func(d *draft) {
			d.Authorizers = wire.SortedIDs(append(d.Authorizers, d.randomID()))
		}),
		byRoot("pending-entries", "that names pending entries, as only a recovery may", denied, func(d *draft) { d.Pending = d.Entries[:1] }),
		sized("too-many-entries", "with 4,097 entries", malformed, wire.MaxEntries+1),
		sized("most-entries", "with 4,096 entries", access.taken, wire.MaxEntries),
		// These come last, since after a relay had taken one of them, no later set could follow it.
		byRoot("no-recovery-key", "with no recovery key", malformed, func(d *draft) { d.Recovery = nil }),
		byRoot("replaces-recovery", "that keeps none of the present recovery keys", denied, func(d *draft) { d.Recovery = []wire.ID{d.intruder.key.Public()} }),
		byRoot("replaces-authorizers", "that keeps none of the present authorizers", denied, func(d *draft) { d.Authorizers = []wire.ID{d.intruder.key.Public()} }),
	}
}
