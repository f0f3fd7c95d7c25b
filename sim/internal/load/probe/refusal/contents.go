package refusal

import (
	"slices"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the cells in which a rightful device sends a request that holds something wrong.

// holding is a cell in which a rightful device sends one wrong frame.
func (r request) holding(name, tries string, want Want, frame func(*trial) []byte) cell {
	return r.cell(name, results.BadContents, results.WrongFramesRefused, r.name+" "+tries, func(t *trial) {
		t.ask(r.rightful(t), t.Cell.Tries, want, frame(t))
	})
}

func contents() []cell { return slices.Concat(envelopes(), ranges(), others(), outlived()) }

func envelopes() []cell {
	// altered changes an envelope after its hash has been taken, and made before.
	altered := func(change func(*trial, *wire.Envelope)) func(*trial) []byte {
		return func(t *trial) []byte {
			e := wire.NewEnvelope(t.Group, t.payload(64))
			change(t, &e)
			return e.SendFrame()
		}
	}
	made := func(change func(*wire.Envelope)) func(*trial) []byte {
		return altered(func(_ *trial, e *wire.Envelope) {
			change(e)
			e.Hash = e.Address()
		})
	}
	inside := func(change func([]byte) []byte) func(*trial) []byte {
		return func(t *trial) []byte {
			return wire.Encode(wire.Send{Envelope: change(wire.Marshal(wire.NewEnvelope(t.Group, t.payload(0))))})
		}
	}
	mismatch := refused(wire.HashMismatch)
	return []cell{
		send.holding("wrong-hash", "with the last bit of its hash changed", mismatch, altered(func(_ *trial, e *wire.Envelope) { e.Hash[31] ^= 1 })),
		send.holding("altered-ciphertext", "whose last byte was changed after hashing", mismatch, altered(func(_ *trial, e *wire.Envelope) { e.CT[63] ^= 1 })),
		send.holding("altered-epoch", "whose epoch was changed after hashing", mismatch, altered(func(_ *trial, e *wire.Envelope) { e.Epoch++ })),
		send.holding("altered-group", "with the hash that it would have in another group", mismatch, altered(func(t *trial, e *wire.Envelope) {
			e.Hash = wire.NewEnvelope(t.Keys.Groups[0], e.CT).Hash
		})),
		send.cell("stolen-hash", results.BadContents, results.WrongFramesRefused, "SEND with the hash of an envelope that is already stored", func(t *trial) {
			l, stored := send.rightful(t), wire.NewEnvelope(t.Group, t.payload(0))
			t.prepare(l, "SEND", answered(wire.SendAck{}), just(stored.SendFrame()))
			stored.CT = t.payload(0)
			t.ask(l, t.Cell.Tries, mismatch, stored.SendFrame())
		}),
		send.holding("unknown-version", "whose envelope has version 2", Want{Refusals: []wire.Error{wire.Unsupported}, Then: StaysOrEnds},
			made(func(e *wire.Envelope) { e.V = 2 })),
		send.holding("unknown-enc", "whose enc is 2", refused(wire.Malformed), made(func(e *wire.Envelope) { e.Enc = 2 })),
		send.holding("envelope-trailing-byte", "whose envelope has a byte after its end", refused(wire.Noncanonical), inside(func(e []byte) []byte { return append(e, 0) })),
		send.holding("envelope-long-number", "whose envelope has its version in two bytes", refused(wire.Noncanonical), inside(func(e []byte) []byte {
			return slices.Insert(e, 1, oneByteFollows)
		})),
		send.holding("envelope-short-hash", "whose envelope has a hash of 31 bytes", badShape, func(t *trial) []byte {
			e := wire.NewEnvelope(t.Group, t.payload(0))
			return wire.Encode(wire.Send{Envelope: wire.Marshal([]any{e.V, e.Enc, e.Group, e.Epoch, e.Seq, e.TS, e.Hash[:31], e.CT})})
		}),
	}
}

// skips is a message of so many ranges that have nothing to compare.
func skips(n int) (ranges []wire.Range) {
	for i := range n - 1 {
		ranges = append(ranges, wire.Range{Upper: uint64(i + 1)})
	}
	return append(ranges, wire.Range{Upper: wire.EndOfLog})
}

func ranges() []cell {
	malformed, end := refused(wire.Malformed), wire.Range{Upper: wire.EndOfLog}
	of := func(ranges ...wire.Range) func(*trial) []byte {
		return func(t *trial) []byte { return reconOf(t.Group, ranges...) }
	}
	raw := func(payload []byte) func(*trial) []byte {
		return func(t *trial) []byte { return wire.Encode(wire.Recon{Group: t.Group, Payload: payload}) }
	}
	listing := func(hashes ...wire.ID) wire.Range {
		return wire.Range{Upper: wire.EndOfLog, Mode: wire.Listed, Hashes: hashes}
	}
	return []cell{
		recon.holding("no-ranges", "with no range", malformed, of()),
		recon.holding("descending", "whose ranges descend", malformed, of(wire.Range{Upper: 9}, wire.Range{Upper: 5}, end)),
		recon.holding("repeated-bound", "with two ranges that end at the same seq", malformed, of(wire.Range{Upper: 5}, wire.Range{Upper: 5}, end)),
		recon.holding("open-ended", "whose last range stops short of the end", malformed, of(wire.Range{Upper: wire.EndOfLog - 1})),
		recon.holding("unknown-mode", "with a range of mode 3", malformed, of(wire.Range{Upper: wire.EndOfLog, Mode: wire.Listed + 1})),
		recon.holding("unsorted-hashes", "whose list of hashes descends", malformed, of(listing(wire.ID{2}, wire.ID{1}))),
		recon.holding("repeated-hash", "that lists a hash twice", malformed, of(listing(wire.ID{1}, wire.ID{1}))),
		recon.holding("unknown-version", "whose payload has version 2", malformed, raw(slices.Concat([]byte{arrayOfTwo, 2}, nothingToCompare[2:]))),
		recon.holding("payload-trailing-byte", "whose payload has a byte after its end", refused(wire.Noncanonical), raw(slices.Concat(nothingToCompare, []byte{0}))),
	}
}

func others() []cell {
	malformed := refused(wire.Malformed)
	return []cell{
		commit.holding("empty", "with no message", malformed, func(t *trial) []byte { return wire.Handshake{Group: t.Group}.Encode() }),
		wrap.holding("empty", "with no ciphertext", malformed, func(t *trial) []byte {
			return wrapOf(wire.RecoveryWrap{Group: t.Group, Epoch: 1, Tag: t.randomID()})
		}),
		wrap.cell("not-newer", results.BadContents, results.WrongFramesRefused, "WRAP whose epoch is not above that of the stored one", func(t *trial) {
			l, tag := t.sender(), t.randomID()
			at := func(epoch uint64) []byte {
				return wrapOf(wire.RecoveryWrap{Group: t.Group, Epoch: epoch, Tag: tag, CT: t.payload(0)})
			}
			t.prepare(l, "WRAP", wrap.taken, just(at(5)))
			t.ask(l, "WRAP of the same epoch", refused(wire.WrapNotNewer), at(5))
			t.ask(l, "WRAP of an earlier epoch", refused(wire.WrapNotNewer), at(4))
			t.ask(l, "WRAP of the next epoch", wrap.taken, at(6))
		}).needing(ownWorkspace),
	}
}

// outlived is each kind of refused beat, after which the same connection must get an envelope acknowledged.
func outlived() []cell {
	after := func(name string, way results.Way, tries string, want wire.Error, beat func(*trial) []byte) cell {
		return newCell(live.name, name+"-then-send", way, results.RefusalKeepsOpen, tries+", and then an envelope", func(t *trial) {
			l := t.sender()
			t.ask(l, tries, refused(want), beat(t))
			t.writeAfter(l)
		})
	}
	return []cell{
		after("oversize", results.OverSize, "an oversize beat", wire.TooLarge, func(t *trial) []byte { return live.frame(t, t.Group, wire.MaxBeat+1) }).needing(beatsOn),
		after("unknown-group", results.UnknownGroup, "a beat into an unknown group", wire.GroupUnknown, func(t *trial) []byte {
			return live.frame(t, t.randomID(), 0)
		}).needing(beatsOn),
		after("other-workspace", results.OtherWorkspace, "a beat into another workspace", wire.NotAdmitted, func(t *trial) []byte {
			t.signIn(plan.Writer, t.neighbour())
			return live.frame(t, t.Neighbour.Groups[sharedGroup], 0)
		}).needing(beatsOn, aNeighbour),
		after("presence-off", results.NotPermitted, "a beat while presence is off", wire.Unsupported, func(t *trial) []byte {
			t.listen(t.me, t.Group)
			return live.frame(t, t.Group, 0)
		}).with(func(r scenarios.Relay) bool { return !bool(r.Presence || r.ReadOnly) }).needing(func(t *Table) string {
			return unless(t.version >= wire.PresenceVersion, "the relay's protocol version has no beats")
		}),
		newCell(live.name, "budget-then-send", results.PastBudget, results.RefusalKeepsOpen, "a beat over budget, and then an envelope", func(t *trial) {
			l := t.sender()
			x := &Exchange{What: "beats until one is refused", Want: overBudget}
			t.burst(l, x, batch, beatFigure*policy.NoBudget, func(int) []byte { return live.frame(t, t.Group, 0) })
			t.Do(func() {
				if len(x.Errors) == 0 && !x.Closed {
					t.spoil("no beat was refused for budget")
				}
				t.record(&Exchange{What: "a beat over budget", Sent: 1, Closed: x.Closed, Unanswered: x.Unanswered})
			})
			t.writeAfter(l)
		}).needing(beatsOn).inOwnGroup(),
	}
}

func (t *trial) writeAfter(l *line) {
	t.ask(l, "the connection's next envelope", answered(wire.SendAck{}), send.frame(t, t.Group, 0))
}
