package probe

import (
	"fmt"
	"slices"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the part of a probe-answers that sees who is sent a frame: each protocol version, each connection of one device, and each of many groups.

// Copies is what reached one connection when a frame was sent to a group.
type Copies struct {
	Exchange
	// Sent is the frame as a subscriber is to get it. Again says that it was an envelope or a commit which the group had already.
	Sent  Frame
	Again bool
	// Own says that this connection sent it, and Twin that another of the same device did.
	Own, Twin, Subscribed bool
	Version               uint16
}

// Owed reports whether fan-out must bring the frame.
func (c Copies) Owed() bool { return c.Subscribed && !c.Own && !c.Again && c.Speaks() }

// Speaks reports whether the connection's version has such frames.
func (c Copies) Speaks() bool {
	return (!c.Sent.Is(wire.Live{}) || c.Version >= wire.PresenceVersion) && (!c.Sent.Is(wire.Call{}) || c.Version >= wire.CallVersion)
}

// Matching returns the frames that have the content of the one that was sent.
func (c Copies) Matching() []Frame {
	return slices.DeleteFunc(slices.Clone(c.Came), func(f Frame) bool { return f.Tag != c.Sent.Tag || f.Hash != c.Sent.Hash })
}

// SeqOf finds an envelope or a commit by its hash.
func (l *Log) SeqOf(f Frame) (seq uint64, held bool) {
	if f.Is(wire.Handshake{}) {
		i := slices.Index(l.Commits, f.Hash)
		return uint64(max(i, 0)), i >= 0
	}
	if i := slices.IndexFunc(l.Items, func(item wire.Item) bool { return item.Hash == f.Hash }); i >= 0 {
		return l.Items[i].Seq, true
	}
	return 0, false
}

// spread returns the requests in which one of those callers sends a frame, and all of them see what comes. All but outsider subscribe to the group.
func (a *answering) spread(sender *caller, g int, frame []byte, callers []*caller, outsider *caller) []*request {
	l, sent := &a.logs[g], keep(frame)
	own := &request{caller: sender, group: g, name: "a valid " + wire.TagName(sent.Tag), frames: [][]byte{frame}, optional: true}
	if sent.Is(wire.Send{}) || sent.Is(wire.Handshake{}) {
		own = a.write(sender, g, frame)[0]
	}
	if sent.Is(wire.Send{}) {
		sent.Tag = wire.Tag(wire.Push{})
	}
	_, again := l.SeqOf(sent)
	copies := func(c *caller, x Exchange) Copies {
		return Copies{x, sent, again, c == sender, c != sender && c.key == sender.key, c != outsider, c.version}
	}
	// A relay that has turned beats or calls off is judged by other checks.
	unsupported := false
	answered, numbered := own.complete, own.then
	landed := func() bool {
		if refusal, _ := first[wire.Error](sender.came); refusal.Is(wire.Unsupported) {
			unsupported = true
		}
		return unsupported || ((answered == nil || answered()) && !slices.ContainsFunc(callers, func(c *caller) bool {
			got := copies(c, Exchange{Came: c.came})
			return got.Owed() && len(got.Matching()) == 0
		}))
	}
	report := func(c *caller, x Exchange) {
		if sent.Number, _ = l.SeqOf(sent); !unsupported {
			observe.Emit(a.Stream, copies(c, x))
		}
	}
	own.then = func(x Exchange) {
		if numbered != nil {
			numbered(x)
		}
		report(sender, x)
	}
	all := []*request{own}
	for _, c := range callers {
		if c != sender {
			all = append(all, &request{caller: c, group: g, name: own.name + " by a colleague", complete: landed, partial: true, then: func(x Exchange) { report(c, x) }})
		}
	}
	return all
}

// fanOut adds the steps in which every kind of frame is sent among connections of every version, and envelopes and commits are sent again.
// The first envelope and commit were stored over a connection that has ended.
func (a *answering) fanOut(firstEnvelope, firstCommit []byte) {
	all, l := a.callers, &a.logs[busyGroup]
	sender, twin, oldest, outsider := all[0], all[1], all[2], all[len(all)-1]
	a.do(func() {
		twin.key = sender.key
		for i, version := range []uint16{1, 2, 3, wire.MaxVersion} {
			all[2+i].offer = version
		}
	})
	a.connect(usualGroups, all...)
	// The twin subscribes twice, which must not double what it gets.
	for _, c := range append([]*caller{twin}, all[:len(all)-1]...) {
		a.ask(func() []*request { return a.sub(c, busyGroup, l.From) })
	}
	a.ask(func() []*request { return a.sub(outsider, longGroup, a.logs[longGroup].From) })
	send := func(c *caller, frame []byte) {
		a.ask(func() []*request {
			if f := (Copies{Sent: Frame{Gist: wire.GistOf(frame)}, Version: sender.version}); !f.Speaks() {
				return nil
			}
			return a.spread(c, busyGroup, frame, all, outsider)
		})
	}
	beat := func() []byte {
		return wire.Encode(wire.Live{Group: l.ID, Epoch: a.Rand.Uint64() >> 1, CT: a.filling(200)})
	}
	envelope, commit := a.envelope(busyGroup, envelopes.Small), a.commit(busyGroup, 64)
	// A signal that leaves a call takes none of the relay's places for calls.
	signal := wire.Encode(wire.Call{ID: wire.CallID(a.filling(16)), Group: l.ID, Epoch: a.Rand.Uint64() >> 1, Kind: wire.Decline, Body: a.filling(64)})
	for _, frame := range [][]byte{envelope, commit, beat(), signal, envelope, commit, firstEnvelope, firstCommit} {
		send(sender, frame)
	}
	for _, frame := range [][]byte{a.envelope(busyGroup, envelopes.Small), a.commit(busyGroup, 64), beat(), envelope, commit} {
		send(oldest, frame)
	}
	// Neither the same ciphertext in another epoch, nor the same commit in another group, is a resend.
	e, _ := wire.ViewSend(envelope)
	e.Epoch ^= 1
	e.Hash = e.Address()
	send(twin, e.SendFrame())
	a.do(func() {
		for _, c := range all {
			c.key, c.offer = c.device.Index, wire.MaxVersion
		}
	})
	a.connect(usualGroups, all...)
	if elsewhere, _ := wire.ViewHandshake(commit); !a.Reused {
		elsewhere.Group = a.logs[pagedGroup].ID
		a.ask(func() []*request { return a.write(sender, pagedGroup, elsewhere.Encode()) })
	}
	a.race(all[1:4])
}

// race adds the steps in which several connections send the same new envelopes and commits at once, which must then be stored once.
func (a *answering) race(rivals []*caller) {
	a.ask(func() (all []*request) {
		frames := several(20, func() []byte { return a.envelope(busyGroup, envelopes.Small) })
		frames = append(frames, several(3, func() []byte { return a.commit(busyGroup, 64) })...)
		for _, c := range rivals {
			all = append(all, a.write(c, busyGroup, frames...)...)
		}
		return all
	})
	a.pause(policy.FanOut)
	a.ask(func() []*request { return a.sub(a.reader, busyGroup, a.logs[busyGroup].From) })
}

// manyGroups adds the steps in which one connection subscribes to as many groups as it may, and is sent an envelope in some of them.
func (a *answering) manyGroups() {
	reader, writer, atOnce := a.reader, a.callers[1], 32
	if a.Reused {
		atOnce = 1 // each may replay commits, behind which the answer to the next SUB might find no room
	}
	a.connect(len(a.logs), reader, writer)
	a.askAgain(func(round int) []*request {
		r := &request{caller: reader, name: fmt.Sprintf("a SUB for one of %d groups", len(a.logs))}
		for g := round * atOnce; g < min((round+1)*atOnce, len(a.logs)); g++ {
			r.group, r.frames = g, append(r.frames, a.subFrame(g, a.logs[g].End()))
		}
		if r.frames == nil {
			return nil
		}
		r.complete = func() bool { return len(Only(reader.came, wire.SubAck{})) >= len(r.frames) }
		return []*request{r}
	})
	for _, g := range []int{usualGroups, len(a.logs) / 2, len(a.logs) - 2, len(a.logs) - 1} {
		a.ask(func() []*request {
			return a.spread(writer, g, a.envelope(g, envelopes.Small), []*caller{reader, writer}, writer)
		})
	}
}
