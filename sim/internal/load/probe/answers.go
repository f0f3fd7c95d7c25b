package probe

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

// The groups of a probe-answers. Nobody but its callers subscribes to them, so it knows exactly what each holds.
const (
	longGroup  = plan.LongGroup + iota // this has a long log, and later large envelopes and large commits
	busyGroup                          // every kind of frame is fanned out here
	pagedGroup                         // this has several pages of commits
	usualGroups
)

const (
	// writeAtOnce is few enough that all the answers fit a queue, and that the commits fit a connection's budget.
	writeAtOnce = 100
	// writeFor limits the writing of the long log, for a relay whose database is slow.
	writeFor = 30 * time.Second
	// unread is how long a reader leaves a replay in the queue, so that what the relay sends next must fit beside it.
	unread = time.Second
	// faultsAwaited is how soon after the probe's start a fault of the relay must be over for the probe to wait it out.
	faultsAwaited = 20 * time.Second
)

// Log is what a group holds, as the relay's own acks and echoes numbered it. Of the envelopes, those before From belong to earlier runs.
type Log struct {
	ID      wire.ID
	From    uint64
	Items   wire.Items
	Commits []wire.ID
}

// End is the seq after the newest.
func (l *Log) End() uint64 {
	if n := len(l.Items); n > 0 {
		return l.Items[n-1].Seq + 1
	}
	return l.From
}

// at is the seq of the nth envelope, counting from the end if n is negative. Past the end it is End.
func (l *Log) at(n int) uint64 {
	if n < 0 {
		n = max(0, len(l.Items)+n)
	}
	if n >= len(l.Items) {
		return l.End()
	}
	return l.Items[n].Seq
}

// Numbered says that an ack or an echo has given a seq to something that was sent. Log is as it was before.
type Numbered struct {
	Exchange
	*Log
	Answer Frame
	// SentAt is no later than when it was first sent.
	SentAt time.Duration
}

// Backfill is the answer to a SUB, in a group to which nothing is being written.
type Backfill struct {
	Exchange
	*Log
	Asked uint64
}

// Uncrossed names a size that this run could not reach, and says why.
type Uncrossed struct{ What string }

// answering is the script of a probe-answers.
type answering struct {
	*dialogue
	logs []Log // by group
	// reader asks most of the questions, and writes what it asks for.
	reader *caller
}

// answers asks a relay questions whose exact answers it knows, on each side of every size at which a relay pages, batches or splits.
// Those that a relay is likeliest to hang up on come last.
func (p *Probe) answers() {
	a := &answering{dialogue: p.newDialogue()}
	a.reader = a.callers[0]
	for g, id := range p.Keys.Groups {
		a.logs = append(a.logs, Log{ID: id, From: p.Heads[g] + 1})
	}
	if l, past := &a.logs[longGroup], p.Pasts[longGroup]; past.Last == p.Heads[longGroup] {
		l.From = past.First()
		l.Items = envelopes.NewSeeded(l.ID, past.Mix).Items(l.From, past.Last+1)
	}
	a.connect(usualGroups, a.reader)
	for g := longGroup; g < usualGroups; g++ {
		a.learn(g)
	}
	envelope, commit := a.envelope(busyGroup, envelopes.Small), a.commit(busyGroup, 64)
	a.ask(func() []*request { return a.write(a.reader, busyGroup, envelope, commit) })
	a.awaitFaults()
	a.fanOut(envelope, commit)
	a.manyGroups()
	a.longLog()
	a.pagesOfCommits()
	a.largeFrames()
	a.part(a.reader)
	a.do(func() { a.reader.offer = 1000 })
	a.connect(usualGroups, a.reader)
	p.Do(func() {
		for _, c := range a.callers {
			c.hangUp()
		}
	})
}

// awaitFaults adds the steps that wait out the faults of the relay which are about to come, so that what was written before them is resent after them.
func (a *answering) awaitFaults() {
	var over time.Duration
	for _, e := range a.Plan.Scenario.Events {
		if soon := e.End() - a.Event.At.D(); e.Do.Family() == scenarios.RelayFault && soon <= faultsAwaited {
			over = max(over, e.End()+policy.FanOut)
		}
	}
	a.pause(policy.FanOut)
	a.until(func() bool { return a.Now() >= a.Tally.Start+over })
	a.Within(2*patience, func() bool { return a.halted || a.Halted || a.healthy() })
}

// envelope returns the SEND of a new envelope. Its epoch is of any width, as no other device's is.
func (a *answering) envelope(g, size int) []byte {
	e := wire.Envelope{V: 1, Enc: 1, Group: a.logs[g].ID, Epoch: a.Rand.Uint64() >> (1 + a.Rand.IntN(63)), CT: a.filling(size)}
	e.Hash = e.Address()
	return e.SendFrame()
}

func (a *answering) commit(g, size int) []byte {
	return wire.Handshake{Group: a.logs[g].ID, Message: a.filling(size)}.Encode()
}

func several(n int, frame func() []byte) (frames [][]byte) {
	for range n {
		frames = append(frames, frame())
	}
	return frames
}

// answerTo finds the ack of an envelope, or the echo of a commit.
func answerTo(sent Frame, came []Frame) (Frame, bool) {
	i := slices.IndexFunc(came, func(f Frame) bool {
		return f.Hash == sent.Hash && (f.Is(wire.SendAck{}) || f.Is(wire.Handshake{}))
	})
	if i < 0 {
		return Frame{}, false
	}
	return came[i], true
}

// write returns the request in which a caller sends envelopes and commits, new or not. Their answers go into the group's log.
func (a *answering) write(c *caller, g int, frames ...[]byte) []*request {
	var sent []Frame
	sentAt := a.Now()
	for _, frame := range frames {
		sent = append(sent, keep(frame))
	}
	r := &request{caller: c, group: g, name: "a valid " + wire.TagName(sent[0].Tag), frames: frames}
	r.complete = func() bool {
		return !slices.ContainsFunc(sent, func(f Frame) bool { _, ok := answerTo(f, c.came); return !ok })
	}
	r.then = func(x Exchange) {
		for _, f := range sent {
			answer, _ := answerTo(f, x.Came)
			observe.Emit(a.Stream, Numbered{x, &a.logs[g], answer, sentAt})
			a.logs[g].add(answer)
		}
	}
	return []*request{r}
}

// add enters an ack or an echo, unless its seq is taken or out of reach. Commits that are sent at once may be entered in any order.
func (l *Log) add(answer Frame) {
	switch seq, i := answer.Number, l.Items.Index(answer.Number); {
	case answer.Is(wire.Handshake{}):
		if seq <= uint64(len(l.Commits))+2*wire.QueueFrames {
			l.Commits = append(l.Commits, make([]wire.ID, max(0, int(seq)+1-len(l.Commits)))...)
			if l.Commits[seq] == (wire.ID{}) {
				l.Commits[seq] = answer.Hash
			}
		}
	case seq >= l.From && seq < 1<<63 && (i == len(l.Items) || l.Items[i].Seq != seq):
		l.Items = slices.Insert(l.Items, i, wire.Item{Seq: seq, Hash: answer.Hash})
	}
}

func (a *answering) subFrame(g int, from uint64) []byte {
	return wire.Encode(wire.Sub{Group: a.logs[g].ID, From: from})
}

// sub returns the request in which a caller subscribes from that seq.
func (a *answering) sub(c *caller, g int, from uint64) []*request {
	l := &a.logs[g]
	return []*request{{
		caller: c, group: g, name: fmt.Sprintf("a SUB from seq %d", from), frames: [][]byte{a.subFrame(g, from)}, partial: true,
		complete: func() bool {
			return len(Only(c.came, wire.SubAck{})) > 0 && len(Only(c.came, wire.Handshake{})) >= len(l.Commits)
		},
		then: func(x Exchange) { observe.Emit(a.Stream, Backfill{x, l, from}) },
	}}
}

// learn adds the step of a group's first SUB. The commits that earlier runs have left there are taken as they come.
func (a *answering) learn(g int) {
	a.ask(func() []*request {
		asked := a.sub(a.reader, g, a.logs[g].From)
		report := asked[0].then
		asked[0].then = func(x Exchange) {
			for _, f := range Only(x.Came, wire.Handshake{}) {
				if a.Reused {
					a.logs[g].add(f)
				}
			}
			report(x)
		}
		return asked
	})
}

// longLog adds the steps that write the rest of a long log, and read it by SUB and by RECON on the connection that wrote it.
func (a *answering) longLog() {
	l, want := &a.logs[longGroup], int(a.Event.Envelopes)
	var began time.Duration
	seeded := len(l.Items)
	a.connect(usualGroups, a.reader)
	a.askAgain(func(round int) []*request {
		left := min(writeAtOnce, want-seeded-round*writeAtOnce)
		if round == 0 {
			began = a.Now()
		}
		if left > 0 && a.Now()-began > writeFor {
			observe.Emit(a.Stream, Uncrossed{fmt.Sprintf("a log of %s envelopes, since the relay stored only %s in %s",
				words.Count(want), words.Count(len(l.Items)), writeFor)})
			left = 0
		}
		if left <= 0 {
			return nil
		}
		return a.write(a.reader, longGroup, several(left, func() []byte { return a.envelope(longGroup, envelopes.Small) })...)
	})
	a.pause(policy.FanOut)
	a.askAgain(func(round int) []*request {
		const most = wire.QueueFrames - 1
		from := []uint64{
			l.End(), l.at(-1), l.at(-2), l.at(-17), l.at(1 - most), l.at(-most), l.at(-1 - most), l.at(1), l.From,
			l.End() + 1, 1<<32 + l.From, 1 << 63, wire.EndOfLog,
		}
		if l.From == 1 {
			from = append(from, 0)
		}
		if round == len(from) {
			return nil
		}
		return a.sub(a.reader, longGroup, from[round])
	})
	a.rounds()
}

// pagesOfCommits adds the steps that bring a group to each side of one and of two pages of commits, which several devices send at once.
// Each time a new connection subscribes, and then subscribes again.
func (a *answering) pagesOfCommits() {
	if a.Reused {
		a.do(func() {
			observe.Emit(a.Stream, Uncrossed{"pages of commits and large commits, since with --key every later run would be replayed them"})
		})
		return
	}
	const page = wire.QueueFrames
	authors := a.callers[1:]
	a.connect(usualGroups, authors...)
	a.ask(func() []*request { return a.write(authors[0], pagedGroup, a.envelope(pagedGroup, envelopes.Small)) })
	for _, total := range []int{page - 1, page, page + 1, 2 * page, 2*page + 1} {
		a.ask(func() (all []*request) {
			more := max(0, total-len(a.logs[pagedGroup].Commits))
			for i, c := range authors[:min(more, len(authors))] {
				n := (more + len(authors) - 1 - i) / len(authors)
				all = append(all, a.write(c, pagedGroup, several(n, func() []byte { return a.commit(pagedGroup, 64) })...)...)
			}
			return all
		})
		a.pause(policy.FanOut)
		a.connect(usualGroups, a.reader)
		a.ask(func() []*request { return a.sub(a.reader, pagedGroup, 1) })
		a.ask(func() []*request { return a.sub(a.reader, pagedGroup, a.logs[pagedGroup].End()) })
		a.do(a.reader.hangUp)
	}
}

// largeFrames adds the steps that ask for more bytes than a queue holds: of envelopes, of commits, and of envelopes behind a replay that has not been read.
func (a *answering) largeFrames() {
	l, size := &a.logs[longGroup], int(a.Event.Size)
	write := func(n int, frame func(g, size int) []byte, size int) {
		a.ask(func() []*request {
			return a.write(a.reader, longGroup, several(n, func() []byte { return frame(longGroup, size) })...)
		})
	}
	sub := func(nth int, stall time.Duration) {
		a.ask(func() []*request {
			asked := a.sub(a.reader, longGroup, l.at(nth))
			asked[0].stall = stall
			return asked
		})
	}
	a.connect(usualGroups, a.reader)
	a.pause(policy.ClockSlack + time.Second) // so that the connection is older than any ts may be
	write(plan.LargeEnvelopes, a.envelope, size)
	a.pause(policy.FanOut)
	sub(-1, 0)
	sub(-plan.LargeEnvelopes, 0)
	a.reconcile(-plan.LargeEnvelopes, func(int) bool { return false })
	if a.Reused {
		return
	}
	// The commits first take half of a queue's places, then nearly all of its bytes, and then more than it has.
	write(plan.LargeCommits-6, a.commit, size/2)
	write(writeAtOnce, a.commit, 64)
	a.pause(policy.FanOut)
	a.connect(usualGroups, a.reader)
	sub(0, unread)
	a.behindAReplay(0)
	write(3, a.commit, size/2)
	sub(-plan.LargeEnvelopes, unread)
	a.behindAReplay(-plan.LargeEnvelopes)
	write(3, a.commit, size/2)
	sub(-1, unread)
}
