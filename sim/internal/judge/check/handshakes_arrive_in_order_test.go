package check

import (
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/traffic/commits"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// change is a commit, as the record and as the wire know it.
type change struct {
	*commits.Commit
	frame wire.Handshake
}

// commits has dan make a commit, which the relay numbers seq, echoes, and hands to those readers.
func (h *history) commits(seq uint64, to ...int) change {
	h.wait(ms)
	message := h.Keys.Seal(0, h.label(dan, presence.ACommit), nil, 64)
	c := change{commits.New(dan, 0, message, h.Now()), wire.Handshake{Group: h.Keys.Groups[0], Seq: seq, Message: message}}
	emit(h, commits.Sent{Commit: c.Commit})
	h.handsOn(c, append(to, dan)...)
	return c
}

func (h *history) handsOn(c change, to ...int) {
	h.wait(ms)
	for _, d := range to {
		emit(h, commits.Received{Reader: d, Frame: c.frame})
	}
}

func TestHandshakesArriveInOrder(t *testing.T) {
	judge(t, results.HandshakesInOrder, []story{
		{"all get all", pass, "6 commits", func(h *history) {
			h.commits(0, readers...)
			h.commits(1, readers...)
		}},
		{"one comes twice", pass, "3 commits", func(h *history) { h.handsOn(h.commits(0, readers...), ann) }},
		{"one is skipped", fail, "commit 0 of w0/d3 was overtaken", func(h *history) {
			h.commits(0, bob, cat)
			h.commits(1, readers...)
		}},
		{"the last never comes", fail, "commit 0 of w0/d3 never arrived", func(h *history) { h.commits(0, bob, cat) }},
		{"the reader is disconnected, and has it replayed", pass, "", func(h *history) {
			c := h.commits(0, bob, cat)
			h.cuts(ann)
			h.joins(ann, wire.MaxVersion)
			h.handsOn(c, ann)
		}},
		{"a replay much later does not hide the loss", fail, "commit 0 of w0/d3 never arrived", func(h *history) {
			c := h.commits(0, bob, cat)
			h.wait(11 * time.Second)
			h.ticks()
			h.rejoins(ann, wire.MaxVersion)
			h.handsOn(c, ann)
		}},
		{"a SUB replays only what the reader lacks", fail, "the replay of the group's 2 commits never", func(h *history) {
			h.commits(0, readers...)
			c := h.commits(1, bob, cat)
			h.rejoins(ann, wire.MaxVersion)
			h.handsOn(c, ann)
		}},
		{"the run ends while it may be on its way", unsure, "on their way", func(h *history) {
			h.commits(0, bob, cat)
			h.ends(time.Second)
		}},
		{"two commits share a seq", fail, "not its own", func(h *history) {
			h.commits(0, readers...)
			h.commits(0, ann)
		}},
		{"nobody made it", fail, "no member", func(h *history) {
			h.handsOn(change{frame: wire.Handshake{Group: h.Keys.Groups[0], Message: []byte("made up")}}, ann)
		}},
	})
}

func TestACommitMeetsAFullQueue(t *testing.T) {
	stalled := func(fate probe.Fate, then func(h *history)) func(*history) {
		return func(h *history) {
			o := probe.Cell{Episode: h.stalls(), Among: scenarios.AmongBeats, Meanwhile: scenarios.ReceiveCommit, CommitFate: fate}
			o.Commit = h.commits(0, readers...).Commit
			then(h)
			emit(h, o)
		}
	}
	nothing := func(*history) {}
	judgeProbe(t, results.HandshakesInOrder, []story{
		{"it arrives", pass, "were disconnected: 1", stalled(probe.Live, nothing)},
		{"the reader is disconnected", pass, "", stalled(probe.Never, func(h *history) { h.cuts(ann) })},
		{"the reader is left without it", fail, "kept its connection", stalled(probe.Never, nothing)},
		{"the reader is downgraded", fail, "rather than disconnected", stalled(probe.Replayed, nothing)},
		{"the generator was paused", untested, "paused", stalled(probe.Never, func(h *history) { h.Excuses.Delayed(h.Now(), h.Now()+policy.Patience) })},
		{"the generator was a little late", fail, "missed a commit", stalled(probe.Never, (*history).pauses)},
	})
}
