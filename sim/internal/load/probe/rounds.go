package probe

import (
	"slices"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the questions that a probe-answers asks by RECON.

// mostRounds is enough for a relay that pushes a fifth of what it may in each.
const mostRounds = 48

// Round is the answer to one RECON, in a group to which nothing is being written.
type Round struct {
	Exchange
	*Log
	Question []wire.Range
	// Crowded says that the reader had left a replay in its queue, which may have had no room for a push.
	Crowded bool
}

// question builds a RECON from consecutive stretches of a log.
type question struct {
	*answering
	log    *Log
	ranges []wire.Range
	next   int // the envelope with which the next stretch begins
}

// question begins one that skips all before the long log's nth envelope.
func (a *answering) question(nth int) *question {
	l := &a.logs[longGroup]
	return &question{a, l, []wire.Range{{Upper: l.at(nth)}}, l.Items.Index(l.at(nth))}
}

// add describes the next n envelopes. Past the end of the log, a stretch is one seq that no envelope has.
func (q *question) add(n int, describe func(wire.Items) wire.Range) *question {
	end := min(q.next+n, len(q.log.Items))
	r := describe(q.log.Items[q.next:end])
	r.Upper = max(q.log.at(end), q.ranges[len(q.ranges)-1].Upper+1)
	q.ranges, q.next = append(q.ranges, r), end
	return q
}

func (q *question) each(describe func(wire.Items) wire.Range, sizes ...int) *question {
	for _, n := range sizes {
		q.add(n, describe)
	}
	return q
}

func skipped(wire.Items) wire.Range { return wire.Range{} }

func agreed(s wire.Items) wire.Range {
	return wire.Range{Mode: wire.Fingerprinted, Fingerprint: s.Fingerprint()}
}

// disputed is a fingerprint that is wrong in its last bit alone.
func disputed(s wire.Items) wire.Range {
	r := agreed(s)
	r.Fingerprint[len(r.Fingerprint)-1] ^= 1
	return r
}

func listed(s wire.Items) wire.Range { return wire.Requesting(0, wire.EndOfLog, s)[0] }

func lackingAll(wire.Items) wire.Range { return listed(nil) }

// lackingSome lists all but the first, the middle and the last.
func lackingSome(s wire.Items) wire.Range {
	if len(s) < 4 {
		return listed(nil)
	}
	return listed(slices.Concat(s[1:len(s)/2], s[len(s)/2+1:len(s)-1]))
}

// beside adds to a list so many hashes that the relay cannot have.
func (a *answering) beside(extras int, list func(wire.Items) wire.Range) func(wire.Items) wire.Range {
	return func(s wire.Items) wire.Range {
		var held wire.Items
		for _, hash := range list(s).Hashes {
			held = append(held, wire.Item{Hash: hash})
		}
		for hash := range slices.Chunk(a.filling(extras*len(wire.ID{})), len(wire.ID{})) {
			held = append(held, wire.Item{Hash: wire.ID(hash)})
		}
		return listed(held)
	}
}

// crowded has so many ranges in all, and so many wide disputes among them that a relay cannot split each as it would like.
func (a *answering) crowded(ranges int) *question {
	q := a.question(0).each(disputed, slices.Repeat([]int{24}, 130)...)
	for len(q.ranges) < ranges-1 {
		q.add(1, []func(wire.Items) wire.Range{disputed, agreed, skipped}[len(q.ranges)%3])
	}
	return q
}

// rounds adds the steps that ask single rounds on each side of every limit, and then reconcile as a reader with holes would.
func (a *answering) rounds() {
	const most, all = wire.QueueFrames - 1, 1 << 30
	aroundAList := []int{1, 15, 16, 17, 18, 127, 128, 129}
	for _, build := range []func() *question{
		func() *question { return a.question(0).add(all, agreed).add(0, agreed) },
		func() *question { return a.question(0).add(all, disputed).add(0, disputed) },
		func() *question {
			return a.question(0).each(agreed, aroundAList...).each(disputed, aroundAList...).each(listed, aroundAList...)
		},
		func() *question {
			return a.question(3).each(lackingSome, aroundAList...).add(9, skipped).add(1, lackingAll)
		},
		func() *question {
			return a.question(-500).each(a.beside(1, listed), aroundAList...).add(all, skipped).add(0, a.beside(1, listed))
		},
		func() *question { return a.question(0).each(a.beside(3, lackingSome), aroundAList...) },
		func() *question { return a.question(1).add(most-1, lackingAll) },
		func() *question { return a.question(1).add(most, lackingAll) },
		func() *question { return a.question(1).add(most+1, lackingAll) },
		func() *question { return a.question(0).add(all, lackingAll) },
		func() *question {
			return a.question(0).each(lackingAll, 200, 1, 100).add(20, agreed).each(lackingAll, 1, 16, 200)
		},
		func() *question { return a.question(0).add(2*most, a.beside(1, lackingAll)) },
		func() *question { return a.question(0).add(wire.MaxListed, listed) },
		func() *question { return a.question(0).add(wire.MaxListed+1, a.beside(2, lackingSome)) },
		func() *question { return a.question(-1).add(1, a.beside(wire.MaxListed-1, listed)) },
		func() *question { return a.crowded(wire.MaxRanges - 1) },
		func() *question { return a.crowded(wire.MaxRanges) },
	} {
		a.ask(func() []*request { return a.round(append(build().ranges, wire.Range{Upper: wire.EndOfLog}), nil) })
	}
	a.reconcile(-2*most-2, func(int) bool { return false })
	a.reconcile(0, func(nth int) bool { return nth%500 != 250 && (nth < 700 || nth > 1000) })
}

// round returns the request that asks one question of the long log. then, if set, takes the answer too.
func (a *answering) round(ranges []wire.Range, then func(Exchange)) []*request {
	l, c := &a.logs[longGroup], a.reader
	return []*request{{
		caller: c, group: longGroup, name: "a RECON", frames: [][]byte{wire.Encode(wire.Recon{Group: l.ID, Payload: wire.EncodeRanges(ranges)})},
		complete: func() bool { return len(Only(c.came, wire.Recon{})) > 0 },
		then: func(x Exchange) {
			if observe.Emit(a.Stream, Round{x, l, ranges, false}); then != nil {
				then(x)
			}
		},
	}}
}

// behindAReplay adds the step in which the reader subscribes, asks for all of the long log from its nth envelope on, and is slow to read either answer.
func (a *answering) behindAReplay(nth int) {
	a.ask(func() []*request {
		l := &a.logs[longGroup]
		ranges := wire.Requesting(l.at(nth), wire.EndOfLog, nil)
		r, sub := a.round(ranges, nil)[0], a.sub(a.reader, longGroup, l.End())[0]
		r.frames, r.stall = append(sub.frames, r.frames...), unread
		r.then = func(x Exchange) {
			second := slices.IndexFunc(x.Came, func(f Frame) bool { return f.Is(wire.Push{}) || f.Is(wire.Recon{}) })
			replay := x
			replay.Request, replay.Came, x.Came = sub.name, x.Came[:second], x.Came[second:]
			sub.then(replay)
			observe.Emit(a.Stream, Round{x, l, ranges, true})
		}
		return []*request{r}
	})
}

// reconcile adds the step of a whole exchange over the long log from its nth envelope on, for a reader that holds some of those.
func (a *answering) reconcile(nth int, holds func(nth int) bool) {
	l := &a.logs[longGroup]
	var held Log
	var next []wire.Range
	a.askAgain(func(round int) []*request {
		if round == 0 {
			for i, item := range l.Items.Between(l.at(nth), wire.EndOfLog) {
				if holds(i) {
					held.Items = append(held.Items, item)
				}
			}
			next = wire.Opening(l.at(nth), held.Items)
		}
		if round == mostRounds || wire.Settled(next) {
			return nil
		}
		return a.round(next, func(x Exchange) {
			for _, push := range Only(x.Came, wire.Push{}) {
				held.add(push)
			}
			answer, _ := first[wire.Recon](x.Came)
			incoming, _ := wire.DecodeRanges(answer.Payload) // an answer that cannot be read has no ranges, and ends the exchange
			next, _, _ = wire.ClientAnswer(held.Items, wire.Beyond(l.at(nth), incoming))
		})
	})
}
