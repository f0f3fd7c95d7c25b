package refusal

import (
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// This file crosses each request of a device with the ways in which any of them can be wrong.

// request is one kind of frame that an authenticated device may send.
type request struct {
	name string
	// frame returns one that a member of that group could rightly send, with a payload of about that size.
	frame func(t *trial, group wire.ID, size int) []byte
	needs []need
	lane  lane
	// taken is what a relay does with a rightful one.
	taken Want
	// aimed says that it names a group, and reads that it asks for what the group holds.
	aimed, reads bool
	// optional says that a relay need not know the frame, and may refuse it as it does any unknown one.
	optional bool
}

var (
	sub = request{name: "SUB", aimed: true, reads: true, taken: answered(wire.SubAck{}), frame: func(_ *trial, g wire.ID, _ int) []byte {
		return wire.Encode(wire.Sub{Group: g, From: 1})
	}}
	recon = request{name: "RECON", aimed: true, reads: true, taken: answered(wire.Recon{}), frame: func(_ *trial, g wire.ID, _ int) []byte {
		return reconOf(g, wire.Range{Upper: wire.EndOfLog, Mode: wire.Listed})
	}}
	send = request{name: "SEND", aimed: true, taken: forwarded(answered(wire.SendAck{})), frame: func(t *trial, g wire.ID, size int) []byte {
		return wire.NewEnvelope(g, t.payload(size)).SendFrame()
	}}
	commit = request{name: "HANDSHAKE", aimed: true, taken: forwarded(answered(wire.Handshake{})), frame: func(t *trial, g wire.ID, size int) []byte {
		return wire.Handshake{Group: g, Message: t.payload(size)}.Encode()
	}}
	live = request{name: "LIVE", aimed: true, needs: []need{beatsOn}, taken: forwarded(Want{}), frame: func(t *trial, g wire.ID, size int) []byte {
		return wire.Live{Group: g, CT: t.payload(size)}.Encode()
	}}
	call = request{name: "CALL", aimed: true, needs: []need{callsOn}, lane: callLane, taken: forwarded(Want{}), frame: func(t *trial, g wire.ID, size int) []byte {
		return t.signal(g, wire.Offer, size)
	}}
	media = request{name: "MEDIA", needs: []need{callsOn}, lane: callLane, taken: forwarded(Want{}), frame: func(t *trial, _ wire.ID, size int) []byte {
		return wire.Media{Call: t.callID, CT: t.payload(size)}.Encode()
	}}
	blob = request{name: "BLOB", aimed: true, taken: answered(wire.Blob{}), frame: func(t *trial, g wire.ID, _ int) []byte {
		return blobOf(wire.GetFile{Group: g, Hash: t.randomID()})
	}}
	access = request{name: "ACCESS", taken: answered(wire.Access{}), frame: func(*trial, wire.ID, int) []byte { return wire.Encode(wire.Access{}) }}
	wrap   = request{name: "WRAP", aimed: true, taken: answered(wire.Wrap{}), frame: func(t *trial, g wire.ID, size int) []byte {
		return wrapOf(wire.RecoveryWrap{Group: g, Epoch: 1, Tag: t.randomID(), CT: t.payload(size)})
	}}
)

func forwarded(w Want) Want {
	w.Forwarded = true
	return w
}

// frameOf encodes a frame with any fields, as one that is wrong on purpose needs.
func frameOf(tag uint8, fields ...any) []byte { return wire.Marshal([]any{tag, fields}) }

func reconOf(g wire.ID, ranges ...wire.Range) []byte {
	return wire.Encode(wire.Recon{Group: g, Payload: wire.EncodeRanges(ranges)})
}

func blobOf(m wire.BlobMessage) []byte { return wire.Encode(wire.BlobOf(m)) }

func wrapOf(w wire.RecoveryWrap) []byte { return wire.Encode(wire.Wrap{Body: wire.Marshal(w)}) }

func (r request) cell(name string, way results.Way, check results.CheckName, tries string, script func(*trial)) cell {
	return newCell(r.name, name, way, check, tries, script).needing(r.needs...).in(r.lane)
}

// allowing adds to a want what a relay may answer if it does not know the request.
func (r request) allowing(w Want) Want {
	if r.optional {
		w.Refusals = slices.Concat(w.Refusals, []wire.Error{wire.Malformed})
	}
	return w
}

// watch adds the steps after which a member of a group would notice if the relay took that request, and the group has something to give away.
func (r request) watch(t *trial, who member, group wire.ID) {
	if !r.taken.Forwarded && !r.reads {
		return
	}
	t.listen(who, group)
	if r.name == media.name {
		t.join(t.listener, group, wire.Offer)
	}
	r.bait(t, group)
}

// bait has the listener write an envelope, if the request is one that reads.
func (r request) bait(t *trial, group wire.ID) {
	if r.reads {
		t.prepare(t.listener, "SEND", answered(wire.SendAck{}), just(send.frame(t, group, 0)))
	}
}

func crossed() (all []cell) {
	for _, r := range []request{access, sub, recon, send, commit, live, call, media, blob, wrap, drop, invite, keys, wake} {
		all = slices.Concat(all, r.tooEarly(), r.misaimed(), []cell{r.atHome()})
		if !r.optional {
			all = append(all, r.misencoded()...)
		}
	}
	return all
}

// tooEarly is the request at each stage before a connection is authenticated.
func (r request) tooEarly() []cell {
	early := func(name, tries string, reach func(*trial) *line) cell {
		want := expelled(wire.Malformed)
		if r.optional {
			want.Then = StaysOrEnds
		}
		return r.cell(name, results.TooEarly, results.StrangersStayOut, r.name+" "+tries, func(t *trial) {
			r.watch(t, t.me, t.Group)
			t.ask(reach(t), t.Cell.Tries, want, r.frame(t, t.Group, 0))
		})
	}
	return []cell{
		early("before-connect", "as a connection's first frame", func(t *trial) *line { return t.dial(plan.Subject, t.me) }),
		early("before-auth", "in place of AUTH", func(t *trial) *line { return t.greet(plan.Subject, t.me) }),
	}
}

// misaimed is the request for a group that is not the sender's.
func (r request) misaimed() []cell {
	foreign := func(name, tries string, named func(*trial) []wire.ID) cell {
		return r.cell(name, results.OtherWorkspace, results.StrangersStayOut, r.name+" "+tries, func(t *trial) {
			theirs := t.Neighbour.Groups[sharedGroup]
			r.watch(t, t.neighbour(), theirs)
			l := t.signIn(plan.Subject, t.me, named(t)...)
			t.ask(l, t.Cell.Tries, r.allowing(refused(wire.NotAdmitted)), r.frame(t, theirs, 0))
			if r.bait(t, theirs); r.reads {
				t.flush(l) // a SUB that was refused may have taken effect all the same
			}
		}).needing(aNeighbour)
	}
	all := []cell{foreign("other-workspace", "for another workspace's group or call", func(*trial) []wire.ID { return nil })}
	switch {
	case r.name == media.name:
		return all
	case !r.aimed:
		return nil
	}
	return append(all,
		foreign("named-in-connect", "for another workspace's group, which CONNECT named too", func(t *trial) []wire.ID {
			return slices.Concat(t.Keys.Groups, t.Neighbour.Groups)
		}),
		r.cell("unknown-group", results.UnknownGroup, results.WrongFramesRefused, r.name+" for a group that does not exist", func(t *trial) {
			t.ask(t.sender(), t.Cell.Tries, r.allowing(refused(wire.GroupUnknown)), r.frame(t, t.randomID(), 0))
		}))
}

// atHome is the request made rightly, by a device that has named another workspace's groups first.
func (r request) atHome() cell {
	c := r.cell("other-workspace-first", results.OtherWorkspace, results.StrangersStayOut, "a rightful "+r.name, func(t *trial) {
		t.ask(r.rightful(t), t.Cell.Tries, r.taken, r.frame(t, t.Group, 0))
	}).theirsFirst()
	switch r.name {
	case send.name, commit.name, wrap.name: // it is stored
		return c.inOwnGroup()
	case blob.name:
		return c.needing(aStorage)
	}
	return c
}

// These are the first two bytes of a frame whose tag is small, the head of an array of no stated length, and its end.
const arrayOfTwo, oneByteFollows, openArray, endOfArray = 0x82, 0x18, 0x9f, 0xff

// fieldsAt is where the head of a frame's array of fields is.
func fieldsAt(frame []byte) int {
	if frame[1] == oneByteFollows {
		return 3
	}
	return 2
}

// misspellings change a frame into one that says the same, in other than the one deterministic encoding.
var misspellings = []struct {
	what   string
	change func(frame []byte) []byte
}{
	{"a byte after its end", func(f []byte) []byte { return append(f, 0) }},
	{"its tag in more bytes than it needs", func(f []byte) []byte {
		return slices.Concat([]byte{arrayOfTwo, oneByteFollows + 1, 0, tagOf(f)}, f[fieldsAt(f):])
	}},
	{"an array of no stated length", func(f []byte) []byte { return slices.Concat([]byte{openArray}, f[1:], []byte{endOfArray}) }},
}

// badShape is what a frame may draw whose fields are too many, too few or of the wrong size. The registry of error codes fits either.
var badShape = refused(wire.Noncanonical, wire.Malformed)

// misencoded is the request in bytes that are not its encoding.
func (r request) misencoded() []cell {
	return []cell{
		r.cell("noncanonical", results.BadEncoding, results.WrongFramesRefused, r.name+" in CBOR that is not deterministic", func(t *trial) {
			l := r.rightful(t)
			for _, m := range misspellings {
				t.ask(l, r.name+" with "+m.what, refused(wire.Noncanonical), m.change(r.frame(t, t.Group, 0)))
			}
		}),
		r.cell("misshapen", results.BadEncoding, results.WrongFramesRefused, r.name+" cut short, with a field too many, or with a short id", func(t *trial) {
			l, short := r.rightful(t), r.frame(t, t.Group, 0)
			t.ask(l, r.name+" without its last byte", badShape, short[:len(short)-1])
			long := append(r.frame(t, t.Group, 0), 0)
			long[fieldsAt(long)]++
			t.ask(l, r.name+" with a field too many", badShape, long)
			if frame := r.frame(t, t.Group, 0); shortenID(frame) != nil {
				t.ask(l, r.name+" whose first id is a byte short", badShape, shortenID(frame))
			}
		}),
	}
}

// shortenID takes a byte off a frame's first field, if that is the id of a group or a call. Otherwise it returns nil.
func shortenID(frame []byte) []byte {
	const groupHead, callHead = "\x58\x20", "\x50"
	for _, head := range []string{groupHead, callHead} {
		if end := fieldsAt(frame) + 1 + len(head); end < len(frame) && string(frame[end-len(head):end]) == head {
			return slices.Concat(frame[:end-1], []byte{frame[end-1] - 1}, frame[end+1:])
		}
	}
	return nil
}

// rightful adds the steps after which the line that it returns could rightly make the request in the cell's group, with a listener if that would hear of it.
func (r request) rightful(t *trial) *line {
	if r.optional {
		r.ifKnown(t)
	} else if r.taken.Forwarded {
		r.watch(t, t.me, t.Group)
	}
	l := t.sender()
	if r.name == media.name {
		t.join(l, t.Group, wire.Answer)
	}
	return l
}
