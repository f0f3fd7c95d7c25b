package refusal

import (
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the cells about getting in: CONNECT, AUTH, BYE, and frames that have no place on a connection.

const anyFrame, relaysOwn = "any frame", "relay's own"

func (t *trial) stranger() member {
	return member{t.Keys, new(t.Keys.Signer.Key(t.randomID()))}
}

func (t *trial) randomIDs(n int) (ids []wire.ID) {
	for range n {
		ids = append(ids, t.randomID())
	}
	return ids
}

// prove adds the steps in which a line that has its challenge answers it with its own key.
func (t *trial) prove(l *line, want Want) {
	t.askLater(l, "AUTH", want, func() [][]byte { return [][]byte{t.auth(l)} })
}

// forgedAuth is the AUTH of a line's key, with one bit of the signature changed.
func (t *trial) forgedAuth(l *line) []byte {
	frame := t.auth(l)
	frame[len(frame)-32] ^= 1
	return frame
}

func atTheDoor() []cell { return slices.Concat(connecting(), proving(), outOfTurn()) }

func connecting() []cell {
	first := func(name string, way results.Way, check results.CheckName, tries string, want Want, frame func(*trial, *line) []byte) cell {
		return newCell("CONNECT", name, way, check, tries, func(t *trial) {
			l := t.dial(plan.Subject, t.me)
			t.ask(l, tries, want, frame(t, l))
		})
	}
	naming := func(n int) func(*trial, *line) []byte {
		return func(t *trial, l *line) []byte { return t.connect(l, t.randomIDs(n)...) }
	}
	return []cell{
		first("version-0", results.BadContents, results.WrongFramesRefused, "CONNECT that offers protocol version 0", expelled(wire.Unsupported),
			func(t *trial, _ *line) []byte { return wire.Encode(wire.Connect{Groups: t.Keys.Groups}) }),
		first("noncanonical", results.BadEncoding, results.WrongFramesRefused, "CONNECT with a byte after its end",
			Want{Refusals: []wire.Error{wire.Noncanonical}, Then: StaysOrEnds}, func(t *trial, l *line) []byte { return append(t.connect(l), 0) }),
		first("misshapen", results.BadEncoding, results.WrongFramesRefused, "CONNECT that names a group of 31 bytes",
			Want{Refusals: badShape.Refusals, Then: StaysOrEnds}, func(t *trial, _ *line) []byte {
				return frameOf(wire.Tag(wire.Connect{}), t.version, [][]byte{t.Group[1:]}, t.Clock.Millis())
			}),
		first("most-groups", results.OverSize, results.LimitsHold, "CONNECT that names 256 groups", answered(wire.AuthChallenge{}), naming(wire.MaxGroups)),
		first("too-many-groups", results.OverSize, results.LimitsHold, "CONNECT that names 257 groups",
			expelled(wire.RateLimited.Stating(wire.MaxGroups)), naming(wire.MaxGroups+1)),
		newCell("CONNECT", "no-group", results.UnknownGroup, results.StrangersStayOut, "CONNECT that names no group", func(t *trial) {
			t.prove(t.greet(plan.Subject, t.me, []wire.ID{}...), expelled(wire.GroupUnknown))
		}),
		newCell("CONNECT", "unknown-group", results.UnknownGroup, results.StrangersStayOut, "a new key's CONNECT that names only an unknown group", func(t *trial) {
			t.prove(t.greet(plan.Subject, t.stranger(), t.randomID()), expelled(wire.GroupUnknown))
		}).needing(func(t *Table) string {
			return unless(t.Guarded, "the hub lets any key found a workspace, so it needs --key, or a database and no workers")
		}),
		newCell("CONNECT", "other-workspace-first", results.OtherWorkspace, results.StrangersStayOut,
			"requests for another workspace's log and access set", (*trial).learnsNothing).theirsFirst(),
		newCell("AUTH", "other-workspace-first", results.OtherWorkspace, results.StrangersStayOut, "a rightful AUTH", func(t *trial) {
			t.prove(t.greet(plan.Subject, t.me), answered(wire.AuthAck{}))
		}).theirsFirst(),
		newCell("AUTH", "no-access-set", results.NotPermitted, results.StrangersStayOut, "AUTH for a workspace that has a group and no access set", func(t *trial) {
			t.prove(t.greet(plan.Subject, t.stranger(), t.Neighbour.Unfounded()), expelled(wire.NotAdmitted))
		}).needing(aNeighbour, func(t *Table) string {
			return unless(t.Guarded, "such a workspace is written into the relay's database, so it needs a database and no workers")
		}),
	}
}

func (t *trial) learnsNothing() {
	theirs := t.Neighbour.Groups[sharedGroup]
	sub.watch(t, t.neighbour(), theirs)
	ours, l := t.accessState(t.signIn(plan.Writer, t.me)), t.sender()
	t.ask(l, "SUB for the other workspace's group", refused(wire.NotAdmitted), sub.frame(t, theirs, 0))
	state := t.accessState(l)
	t.Do(func() {
		if state.Salt != ours.Salt || (state.Head != nil && ours.Head != nil && state.Head.Version == ours.Head.Version && state.Head.Digest != ours.Head.Digest) {
			t.record(&Exchange{What: "ACCESS", Want: refused(wire.NotAdmitted), Sent: 1, Served: "the state of the other workspace's access set"})
		}
	})
}

func proving() []cell {
	turnedAway := expelled(wire.NotAdmitted)
	auth := func(name string, way results.Way, tries string, want Want, frame func(*trial, *line) []byte) cell {
		return newCell("AUTH", name, way, results.StrangersStayOut, tries, func(t *trial) {
			l := t.greet(plan.Subject, t.me)
			t.askLater(l, tries, want, func() [][]byte { return [][]byte{frame(t, l)} })
		})
	}
	signed := func(by func(*trial, *line) [64]byte) func(*trial, *line) []byte {
		return func(t *trial, l *line) []byte {
			return wire.Encode(wire.Auth{Key: l.who.key.Public(), Signature: by(t, l)})
		}
	}
	return []cell{
		auth("bad-signature", results.Unproved, "AUTH with one bit of its signature changed", turnedAway, (*trial).forgedAuth),
		auth("blank-signature", results.Unproved, "AUTH whose signature is all zeros", turnedAway, signed(func(*trial, *line) [64]byte { return [64]byte{} })),
		auth("other-signer", results.Unproved, "AUTH that another admitted key has signed", turnedAway, signed(func(t *trial, l *line) [64]byte {
			return t.Keys.Signer.Sign(&t.Keys.Members[plan.TableDevices-1], l.challenge)
		})),
		auth("empty-challenge", results.Unproved, "AUTH that signs no challenge", turnedAway, signed(func(t *trial, l *line) [64]byte {
			return t.Keys.Signer.Sign(l.who.key, nil)
		})),
		auth("short-signature", results.BadEncoding, "AUTH with an empty signature",
			Want{Refusals: []wire.Error{wire.Noncanonical, wire.Malformed, wire.NotAdmitted}, Then: StaysOrEnds},
			func(_ *trial, l *line) []byte { return frameOf(wire.Tag(wire.Auth{}), l.who.key.Public(), []byte{}) }),
		newCell("AUTH", "replayed", results.Unproved, results.StrangersStayOut, "the AUTH of another connection, which sent the same CONNECT at the same moment", func(t *trial) {
			other, l := t.dial(plan.Writer, t.me), t.dial(plan.Subject, t.me)
			same := t.connect(l)
			t.Do(func() { other.link.Send(same) })
			t.prepare(l, "CONNECT", answered(wire.AuthChallenge{}), just(same))
			t.wait(patience, func() bool { return other.challenge != nil })
			t.askLater(l, t.Cell.Tries, turnedAway, func() [][]byte { return [][]byte{t.auth(other)} })
		}),
		newCell("AUTH", "then-send", results.Unproved, results.StrangersStayOut, "AUTH with a bad signature, and a SEND straight behind it", func(t *trial) {
			t.listen(t.me, t.Group)
			l, envelope := t.greet(plan.Subject, t.me), send.frame(t, t.Group, 0)
			t.askLater(l, t.Cell.Tries, Want{Refusals: turnedAway.Refusals, Then: Ends, Tacit: true}, func() [][]byte { return [][]byte{t.forgedAuth(l), envelope} })
		}),
		newCell("AUTH", "not-admitted", results.NotPermitted, results.StrangersStayOut, "AUTH by a key that the access set does not list", func(t *trial) {
			fresh := t.randomID()
			t.prove(t.greet(plan.Subject, t.stranger(), t.Keys.Groups[0], fresh), turnedAway)
			t.ask(t.signIn(plan.Writer, t.me), "SUB for a new group that only the stranger had named", refused(wire.GroupUnknown), sub.frame(t, fresh, 0))
		}),
		newCell("AUTH", "other-workspace", results.OtherWorkspace, results.StrangersStayOut, "AUTH by a device of another workspace", func(t *trial) {
			t.signIn(plan.Writer, t.neighbour())
			t.prove(t.greet(plan.Subject, t.neighbour(), t.Keys.Groups...), turnedAway)
		}).needing(aNeighbour),
		newCell("AUTH", "before-connect", results.TooEarly, results.StrangersStayOut, "AUTH as a connection's first frame", func(t *trial) {
			t.prove(t.dial(plan.Subject, t.me), expelled(wire.Malformed))
		}),
		newCell("AUTH", "again", results.OutOfTurn, results.StrangersStayOut, "a second AUTH, on a connection that is authenticated", func(t *trial) {
			t.prove(t.sender(), expelled(wire.Malformed))
		}),
	}
}

func outOfTurn() []cell {
	misplaced := expelled(wire.Malformed)
	all := []cell{
		newCell("CONNECT", "twice", results.OutOfTurn, results.StrangersStayOut, "a second CONNECT, in place of AUTH", func(t *trial) {
			l := t.greet(plan.Subject, t.me)
			t.ask(l, t.Cell.Tries, misplaced, t.connect(l))
		}),
		newCell("CONNECT", "again", results.OutOfTurn, results.StrangersStayOut, "CONNECT on a connection that is authenticated", func(t *trial) {
			l := t.sender()
			t.ask(l, t.Cell.Tries, misplaced, t.connect(l))
		}),
		newCell("BYE", "before-auth", results.TooEarly, results.WrongFramesRefused, "BYE in place of AUTH", func(t *trial) {
			t.ask(t.greet(plan.Subject, t.me), t.Cell.Tries, Want{Reply: wire.Tag(wire.Bye{}), Then: Ends}, wire.Encode(wire.Bye{}))
		}),
		newCell("BYE", "ends", results.OutOfTurn, results.WrongFramesRefused, "BYE, after which the device leaves its socket open", func(t *trial) {
			t.ask(t.sender(), t.Cell.Tries, Want{Reply: wire.Tag(wire.Bye{}), Then: Ends}, wire.Encode(wire.Bye{Reason: "done"}))
		}),
		newCell(relaysOwn, "auth-ack-before-auth", results.TooEarly, results.StrangersStayOut, "AUTH_ACK in place of AUTH", func(t *trial) {
			t.ask(t.greet(plan.Subject, t.me), t.Cell.Tries, misplaced, wire.Encode(wire.AuthAck{}))
		}),
		newCell(relaysOwn, "push", results.OutOfTurn, results.WrongFramesRefused, "PUSH, which only a relay may send", func(t *trial) {
			t.ask(send.rightful(t), t.Cell.Tries, misplaced, wire.NewEnvelope(t.Group, t.payload(0)).PushFrame())
		}),
		newCell(anyFrame, "unknown-tag", results.BadEncoding, results.WrongFramesRefused, "frames with the tags 0, 255 and 65,547", func(t *trial) {
			l := send.rightful(t)
			// The last is the tag of SEND, to a relay that keeps only 16 bits of it.
			for _, tag := range []uint64{0, 255, 1<<16 + uint64(wire.Tag(wire.Send{}))} {
				frame := send.frame(t, t.Group, 0)
				t.ask(l, "a frame with an unknown tag", refused(wire.Malformed), append(wire.AppendUint([]byte{arrayOfTwo}, tag), frame[fieldsAt(frame):]...))
			}
		}),
		newCell(anyFrame, "not-cbor", results.BadEncoding, results.WrongFramesRefused, "a message that is empty, is no CBOR, or claims a length that it lacks", func(t *trial) {
			l := t.sender()
			t.ask(l, "an empty message", badShape, []byte{})
			t.ask(l, "a message that is no CBOR", badShape, []byte{endOfArray})
			t.ask(l, "SEND that claims to hold 4 GiB", badShape, []byte{arrayOfTwo, wire.Tag(wire.Send{}), 0x81, 0x5a, 0xff, 0xff, 0xff, 0xff})
		}),
		newCell(anyFrame, "text", results.BadEncoding, results.WrongFramesRefused, "a text message", func(t *trial) {
			l := t.sender()
			t.askBy(l, misplaced, l.link.SendText)
		}),
	}
	for _, f := range []wire.Frame{wire.ConnectAck{Version: 1}, wire.AuthChallenge{}, wire.AuthAck{}, wire.SubAck{}, wire.SendAck{}, wire.Backpressure} {
		name := nameOf(wire.Tag(f))
		all = append(all, newCell(relaysOwn, name, results.OutOfTurn, results.WrongFramesRefused, name+", which only a relay may send", func(t *trial) {
			t.ask(t.sender(), t.Cell.Tries, misplaced, wire.Encode(f))
		}))
	}
	return all
}
