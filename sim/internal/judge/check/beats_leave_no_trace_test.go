package check

import (
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/protocol/wire"
)

func TestBeatsLeaveNoTrace(t *testing.T) {
	// traced is a relay on which beats leave no trace, but for the change.
	traced := func(change func(o *probe.Trace)) func(*history) {
		return func(h *history) {
			look := probe.Look{Head: 2, Rows: "a"}
			o := probe.Trace{Episode: h.tries(), Kind: probe.KindOf(scenarios.OfBeats), Delivered: 20, Before: look, After: look, Jumps: jumps(1, 1, 1)}
			change(&o)
			emit(h, o)
		}
	}
	judgeProbe(t, results.BeatsLeaveNoTrace, []story{
		{"no trace", pass, "no row changed", traced(func(*probe.Trace) {})},
		{"no database, and a legal gap", pass, "not compared", traced(func(o *probe.Trace) {
			o.Before.Rows, o.After.Rows, o.Jumps = "", "", jumps(1, 4, 1)
		})},
		{"every seq jumps by 32", pass, "", traced(func(o *probe.Trace) { o.Jumps = jumps(32, 32, 32) })},
		{"one jump happens to match the beats", pass, "", traced(func(o *probe.Trace) { o.Jumps = jumps(1, 21, 1) })},
		{"the head moves", fail, "moved the group's head", traced(func(o *probe.Trace) { o.After.Head++ })},
		{"beats use up seqs", fail, "moved by 21 after 20", traced(func(o *probe.Trace) { o.Jumps = jumps(1, 21, 14) })},
		{"each uses up two, among gaps", fail, "use up seqs", traced(func(o *probe.Trace) { o.Jumps = jumps(5, 45, 31) })},
		{"beats come back", fail, "came back", traced(func(o *probe.Trace) { o.Repeats = 1 })},
		{"media changes a row", fail, "20 frames of media changed", traced(func(o *probe.Trace) {
			o.Kind, o.After.Rows = probe.KindOf(scenarios.OfMedia), "b"
		})},
		{"a row changes", fail, "rows", traced(func(o *probe.Trace) { o.After.Rows = "b" })},
		{"no beat travelled", untested, "no beat was delivered", traced(func(o *probe.Trace) { o.Delivered = 0 })},
		{"no answer", untested, "did not answer", traced(func(o *probe.Trace) { o.After = probe.Look{} })},
		{"a beat is stored as an envelope", fail, "stored envelope", func(h *history) {
			beat := h.beats(ann, bob, cat).frame
			h.fetches(bob, letter{frame: wire.NewEnvelope(beat.Group, beat.CT)}.as(1))
		}},
	})
}

// jumps is how far the seq moved over no beats, over 20 and over 13.
func jumps(none, twenty, thirteen int64) []probe.Jump {
	return []probe.Jump{{By: none}, {Frames: 20, By: twenty}, {Frames: 13, By: thirteen}}
}
