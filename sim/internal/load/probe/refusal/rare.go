package refusal

import (
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the requests that devices make seldom or never: invites, key packages, wake-ups, retention and compaction. A relay need not know them.

const (
	tagDrop, tagInvite, tagKeys, tagWake = 19, 20, 22, 25
	// These are the forms of KEYS and WAKE, and the steps of JOIN and INVITE, that the cells use.
	publishKeys, keysPublished, fetchKeys = 1, 2, 3
	wakeCleared, wakeQuery                = 4, 5
	readInvite, mayInvite, listInvites    = 3, 0, 2
	// These are the tags of records in a BLOB.
	tagControl, tagManifest, tagResolution = 6, 7, 11

	keysBudget, joinBudget, inviteBudget = 30, 20, 30
	mostFetched, maxKeyPackage           = 8, 128 << 10
)

var (
	// drop is an instruction to delete a group's history, which nobody has signed.
	drop = request{name: "DROP", aimed: true, optional: true, taken: Want{Reply: tagDrop}, frame: func(t *trial, g wire.ID, _ int) []byte {
		return dropOf(g, t.randomID())
	}}
	invite = request{name: "INVITE", optional: true, taken: Want{Reply: tagInvite}, frame: func(*trial, wire.ID, int) []byte {
		return frameOf(tagInvite, wire.Marshal([]int{mayInvite}))
	}}
	// join reads an invite that does not exist, which tries no code and so counts against no invite and no address.
	join = request{name: "JOIN", optional: true, taken: answered(wire.Join{}), frame: func(t *trial, _ wire.ID, _ int) []byte {
		return wire.Encode(wire.Join{Body: wire.Marshal([]any{readInvite, t.callID})})
	}}
	// keys asks for one of the sender's own key packages, of which there are none.
	keys = request{name: "KEYS", optional: true, taken: Want{Reply: tagKeys}, frame: func(t *trial, _ wire.ID, _ int) []byte {
		return fetchOf(t.me, 1)
	}}
	wake = request{name: "WAKE", optional: true, taken: Want{Reply: tagWake}, frame: func(*trial, wire.ID, int) []byte {
		return frameOf(tagWake, wakeQuery, []int{})
	}}
)

func dropOf(group, checkpoint wire.ID) []byte {
	return frameOf(tagDrop, wire.Marshal([]any{1, []any{group, checkpoint, []wire.ID{checkpoint}, 0, nil, nil, [64]byte{}}}))
}

func fetchOf(whose member, count int) []byte {
	return frameOf(tagKeys, fetchKeys, []any{whose.key.Public(), count})
}

// ifKnown adds the steps that make the request rightly from a device whose budgets no cell spends, and skip the cell unless the relay takes it.
func (r request) ifKnown(t *trial) {
	l := t.signIn(plan.Writer, t.member(0))
	x := t.exchange(l, r.name, r.taken, just(r.frame(t, t.Group, 0)))
	t.Do(func() {
		if len(x.Errors) > 0 {
			t.skip("the relay does not take " + r.name + ", as it need not")
		}
	})
}

// signedBy is a record in a BLOB, with a signature of its fields behind them.
func (t *trial) signedBy(by member, tag uint8, fields ...any) []byte {
	return rawBlob(tag, append(fields, t.Keys.Signer.Sign(by.key, wire.Marshal(fields)))...)
}

func rare() []cell {
	denied, tooLarge := refused(wire.NotAdmitted), refused(wire.TooLarge)
	asking := func(r request, name string, way results.Way, check results.CheckName, tries string, want Want, frame func(*trial) []byte) cell {
		return r.cell(name, way, check, r.name+" "+tries, func(t *trial) { t.ask(r.rightful(t), t.Cell.Tries, want, frame(t)) })
	}
	return slices.Concat(retention(), []cell{
		asking(invite, "not-authorizer", results.NotPermitted, results.StrangersStayOut, "for the list of invites, by a device that is no authorizer", denied,
			func(*trial) []byte { return frameOf(tagInvite, wire.Marshal([]int{listInvites})) }),
		asking(keys, "other-workspace", results.OtherWorkspace, results.StrangersStayOut, "for a package of another workspace's device", denied,
			func(t *trial) []byte { return fetchOf(t.neighbour(), 1) }).needing(aNeighbour),
		asking(keys, "relays-form", results.OutOfTurn, results.WrongFramesRefused, "in a form that only a relay may send", expelled(wire.Malformed),
			func(*trial) []byte { return frameOf(tagKeys, keysPublished, []int{1}) }),
		asking(wake, "relays-form", results.OutOfTurn, results.WrongFramesRefused, "in a form that only a relay may send", expelled(wire.Malformed),
			func(*trial) []byte { return frameOf(tagWake, wakeCleared, []int{}) }),
		asking(keys, "oversize", results.OverSize, results.LimitsHold, "with a package of a byte more than 128 KiB", tooLarge,
			func(t *trial) []byte { return frameOf(tagKeys, publishKeys, [][]byte{t.payload(maxKeyPackage + 1)}) }),
		keys.cell("count", results.OverSize, results.LimitsHold, "KEYS for no package, for 8 and for 9", func(t *trial) {
			l := keys.rightful(t)
			t.ask(l, "KEYS for no package", refused(wire.TooLarge, wire.Malformed), fetchOf(t.me, 0))
			t.ask(l, "KEYS for 9 packages", tooLarge, fetchOf(t.me, mostFetched+1))
			t.ask(l, "KEYS for 8 packages", keys.taken, fetchOf(t.me, mostFetched))
		}),
		ration{request: keys, Allowance: perMinute("KEYS frames", keysBudget)}.cell(),
		ration{request: join, Allowance: perMinute("JOIN frames", joinBudget)}.cell(),
		ration{request: invite, Allowance: perMinute("INVITE frames", inviteBudget)}.cell(),
	})
}

// retention is the cells about the signed records by which a group's files and history may be deleted.
func retention() []cell {
	control := func(t *trial, g wire.ID, by member) []byte {
		return t.signedBy(by, tagControl, g, 0, t.me.key.Public(), nil)
	}
	manifest := func(t *trial, g wire.ID, by member) []byte {
		return t.signedBy(by, tagManifest, g, 0, 1, nil, []wire.ID{})
	}
	return []cell{
		blob.cell("records-in-other-workspace", results.OtherWorkspace, results.StrangersStayOut, "BLOB with a retention record for another workspace's group", func(t *trial) {
			t.signIn(plan.Writer, t.neighbour())
			l, theirs, denied := t.sender(), t.Neighbour.Groups[sharedGroup], refused(wire.NotAdmitted, wire.Malformed)
			t.ask(l, "a first control record for that group", denied, control(t, theirs, t.me))
			t.ask(l, "a manifest for that group", denied, manifest(t, theirs, t.me))
			t.ask(l, "an end to that group's freeze", denied, t.signedBy(t.me, tagResolution, theirs, 0, t.me.key.Public()))
		}).needing(aNeighbour),
		drop.cell("unsigned", results.Unproved, results.StrangersStayOut, "retention records and DROP that the group's verifier has not signed", func(t *trial) {
			l, malformed := drop.rightful(t), refused(wire.Malformed)
			t.ask(l, "a first control record that another key has signed", malformed, control(t, t.Group, t.stranger()))
			t.prepare(l, "control record", blob.taken, just(control(t, t.Group, t.me)))
			t.ask(l, "a manifest that another key has signed", malformed, manifest(t, t.Group, t.stranger()))
			old, checkpoint := wire.NewEnvelope(t.Group, t.payload(0)), wire.NewEnvelope(t.Group, t.payload(0))
			t.prepare(l, "SEND", answered(wire.SendAck{}), just(old.SendFrame(), checkpoint.SendFrame()))
			x := t.exchange(l, "DROP with no signature", drop.taken, just(dropOf(t.Group, checkpoint.Hash)))
			left := t.exchange(l, "RECON for all that the group holds", answered(wire.Push{}), just(recon.frame(t, t.Group, 0)))
			t.Do(func() {
				if t.record(x); left.Replies < 2 && !left.Unanswered && len(left.Errors) == 0 {
					x.Refusals, x.Served = malformed.Refusals, "the deletion of an envelope"
				}
			})
		}).needing(ownWorkspace).inOwnGroup(),
		drop.cell("unauthorized", results.NotPermitted, results.StrangersStayOut, "consent to a DROP that two authorizers have not signed", func(t *trial) {
			l, k := drop.rightful(t), t.Keys
			consent := func(by ...*presence.Key) wire.Destruction {
				return k.Endorse(wire.Destruction{Group: t.Group, Kind: wire.DropBefore, Target: t.randomID()}, by...)
			}
			forged, denied := consent(&k.Root, k.Deputy()), refused(wire.NotAdmitted, wire.Malformed)
			forged.Signatures[1].Signature[0] ^= 1
			t.ask(l, "a destruction that one of two authorizers has signed", denied, blobOf(consent(&k.Root)))
			t.ask(l, "a destruction that one authorizer has signed twice", denied, blobOf(consent(&k.Root, &k.Root)))
			t.ask(l, "a destruction that an authorizer and an ordinary device have signed", denied, blobOf(consent(&k.Root, t.me.key)))
			t.ask(l, "a destruction with one wrong signature of two", denied, blobOf(forged))
			t.ask(l, "a destruction that both authorizers have signed", blob.taken, blobOf(consent(&k.Root, k.Deputy())))
		}).needing(ownWorkspace),
	}
}
