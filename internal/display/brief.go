package display

import (
	"fmt"
	"slices"
	"strings"

	"wealdsim/results"
)

// Keep is how much of a block a terminal shows without --verbose.
type Keep uint8

// Trouble keeps a block's lines, and those of its rows that are marked as failed or inconclusive.
const (
	Whole Keep = iota
	Trouble
	Nothing
)

// The most that a brief answer has of its reasons, and of the lines or the rows of a block that keeps its Trouble.
const (
	briefReasons = 6
	briefLines   = 3
	briefRows    = 10
)

// Brief cuts an answer down to one screen: the verdict, the margin, the findings, what failed and what to do.
// Whatever is shortened says by how much, and cut reports whether anything was left out.
func (a Answer) Brief() (brief Answer, cut bool) {
	first := func(lines []string, most int) []string {
		if len(lines) <= most+1 {
			return lines
		}
		cut = true
		return append(slices.Clone(lines[:most]), andMore(len(lines)-most))
	}
	a.Reasons, a.Blocks, a.Asides = first(a.Reasons, briefReasons), slices.Clone(a.Blocks), slices.Clone(a.Asides)
	for _, blocks := range [][]Block{a.Blocks, a.Asides} {
		for i, b := range blocks {
			if b.Keep == Whole || b.Medium == PagesOnly || b.Empty() {
				continue
			}
			b.Lines = first(b.Lines, briefLines)
			b.Rows = slices.DeleteFunc(slices.Clone(b.Rows), func(r Row) bool { return Urgency(r.Worst()) < Urgency(results.Inconclusive) })
			if len(b.Rows) > briefRows+1 {
				b.Rows, b.Note = b.Rows[:briefRows], strings.TrimSpace(andMore(len(b.Rows)-briefRows)+" "+b.Note)
			}
			if b.Keep == Nothing {
				b = Block{}
			}
			cut = cut || b.Empty() || len(b.Rows) < len(blocks[i].Rows)
			blocks[i] = b
		}
	}
	return a, cut
}

func andMore(n int) string { return fmt.Sprintf("And %d more.", n) }
