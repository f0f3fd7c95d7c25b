package check

import (
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/wire"
)

func TestBeatsLeaveNoTrace(t *testing.T) {
	traced := func(trace Trace) func(*history) { return func(h *history) { h.watches().JudgeTrace(trace) } }
	judge(t, results.BeatsLeaveNoTrace, []story{
		{"no trace", pass, "no row changed", traced(Trace{Delivered: 20, HeadBefore: 1, HeadAfter: 1, NextSeq: 2, RowsBefore: "a", RowsAfter: "a"})},
		{"no database, and a legal gap", pass, "not compared", traced(Trace{Delivered: 20, HeadBefore: 1, HeadAfter: 1, NextSeq: 5})},
		{"the head moves", fail, "moved the group's head", traced(Trace{Delivered: 20, HeadBefore: 1, HeadAfter: 2, NextSeq: 3})},
		{"beats use up seqs", fail, "was 22", traced(Trace{Delivered: 20, HeadBefore: 1, HeadAfter: 1, NextSeq: 22})},
		{"beats come back", fail, "came back", traced(Trace{Delivered: 20, HeadBefore: 1, HeadAfter: 1, NextSeq: 2, Returned: 1})},
		{"a row changes", fail, "rows", traced(Trace{Delivered: 20, HeadBefore: 1, HeadAfter: 1, NextSeq: 2, RowsBefore: "a", RowsAfter: "b"})},
		{"no beat travelled", untested, "no beat was delivered", traced(Trace{HeadBefore: 1, HeadAfter: 1, NextSeq: 2})},
		{"no answer", untested, "did not answer", traced(Trace{Delivered: 20, HeadBefore: 1})},
		{"a beat is stored as an envelope", fail, "stored envelope", func(h *history) {
			beat := h.beats(h.ann, h.bob, h.cat).frame
			h.fetches(h.bob, letter{frame: wire.NewEnvelope(beat.Group, beat.CT)}.as(1))
		}},
	})
}
