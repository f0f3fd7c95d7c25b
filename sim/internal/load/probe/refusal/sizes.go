package refusal

import (
	"fmt"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the cells at the edge of each limit on size: the largest must pass, and one more must not.

// edge is the two cells for the size of a request's payload. stated says that the refusal must state the limit.
func (r request) edge(limit int, stated bool) []cell {
	sized := func(name string, size int, want Want) cell {
		return r.cell(name, results.OverSize, results.LimitsHold, fmt.Sprintf("%s of %s bytes", r.name, words.Count(size)), func(t *trial) {
			t.ask(r.rightful(t), t.Cell.Tries, want, r.frame(t, t.Group, size))
		})
	}
	tooLarge := wire.TooLarge
	if stated {
		tooLarge = tooLarge.Stating(limit)
	}
	largest, oversize := sized("largest", limit, r.taken), sized("oversize", limit+1, refused(tooLarge))
	if r.taken.Reply != 0 { // it is stored
		largest = largest.needing(ownWorkspace).inOwnGroup()
	}
	return []cell{largest, oversize}
}

func sizes() []cell {
	counted := func(name, tries string, most int, ranges func(t *trial, n int) []wire.Range) cell {
		return recon.cell(name, results.OverSize, results.LimitsHold, fmt.Sprintf(tries, words.Count(most)+" or "+words.Count(most+1)), func(t *trial) {
			l := t.sender()
			t.ask(l, fmt.Sprintf(tries, words.Count(most+1)), refused(wire.Malformed), reconOf(t.Group, ranges(t, most+1)...))
			t.ask(l, fmt.Sprintf(tries, words.Count(most)), recon.taken, reconOf(t.Group, ranges(t, most)...))
		})
	}
	cutOff := Want{Refusals: []wire.Error{wire.TooLarge}, Then: Ends, Tacit: true}
	// The message never ends, so only a relay that does not wait for all of it can refuse it.
	unfinished := func(name, tries string, fragments bool, reach func(*trial) *line) cell {
		return newCell(anyFrame, name, results.OverSize, results.LimitsHold, tries, func(t *trial) {
			l := reach(t)
			t.askBy(l, cutOff, func() { l.link.SendUnfinished(2<<20, fragments) })
		})
	}
	greeted := func(t *trial) *line { return t.greet(plan.Subject, t.me) }
	return slices.Concat(
		send.edge(wire.MaxCiphertext, false), commit.edge(wire.MaxCommit, false), live.edge(wire.MaxBeat, true),
		call.edge(wire.MaxSignal, true), media.edge(wire.MaxMedia, true), wrap.edge(wire.MaxWrap, false),
		[]cell{
			newCell(anyFrame, "oversize", results.OverSize, results.LimitsHold, "a frame of more than 1 MiB and 4,096 bytes", func(t *trial) {
				t.ask(send.rightful(t), t.Cell.Tries, cutOff, send.frame(t, t.Group, wire.MaxFrame))
			}),
			unfinished("announced", "the first 2 MiB of a message that announces 8 MiB", false, (*trial).sender),
			unfinished("announced-before-auth", "the first 2 MiB of a message that announces 8 MiB, in place of AUTH", false, greeted),
			unfinished("fragments-before-auth", "2 MiB of small fragments of one message, in place of AUTH", true, greeted),
			counted("ranges", "RECON with %s ranges", wire.MaxRanges, func(_ *trial, n int) []wire.Range { return skips(n) }),
			counted("hashes", "RECON that lists %s hashes in a range", wire.MaxListed, func(t *trial, n int) []wire.Range {
				return []wire.Range{{Upper: farSeq}, {Upper: wire.EndOfLog, Mode: wire.Listed, Hashes: wire.SortedIDs(t.randomIDs(n))}}
			}),
			sub.cell("groups", results.OverSize, results.LimitsHold, "SUB for a 256th and a 257th group", (*trial).subscribeWidely).needing(ownWorkspace).in(alone),
			sub.cell("refused-take-no-place", results.OverSize, results.LimitsHold, "SUB for a group, after 256 that were refused", func(t *trial) {
				l := t.sender()
				for range wire.MaxGroups / batch {
					t.ask(l, "SUBs for unknown groups", refused(wire.GroupUnknown), subsFor(t.randomIDs(batch))...)
				}
				t.ask(l, t.Cell.Tries, sub.taken, subsFor([]wire.ID{t.Group})...)
			}).in(alone),
		})
}

func subsFor(groups []wire.ID) (frames [][]byte) {
	for _, g := range groups {
		frames = append(frames, wire.Encode(wire.Sub{Group: g, From: farSeq}))
	}
	return frames
}

// subscribeWidely makes its groups by naming them in CONNECT. They are the workspace's, and go with it.
func (t *trial) subscribeWidely() {
	fresh := t.randomIDs(wire.MaxGroups - 1)
	t.signIn(plan.Writer, t.me, slices.Concat(t.Keys.Groups[:1], fresh)...)
	l := t.sender()
	for some := range slices.Chunk(fresh, batch) {
		t.prepare(l, "SUB", sub.taken, just(subsFor(some)...))
	}
	t.ask(l, "SUB for a 256th group", sub.taken, subsFor([]wire.ID{t.Keys.Groups[0]})...)
	t.ask(l, "SUB for a 257th group", refused(wire.RateLimited.Stating(wire.MaxGroups)), subsFor([]wire.ID{t.Group})...)
	t.ask(l, "SUB for one of those groups again", sub.taken, subsFor(fresh[:1])...)
}
