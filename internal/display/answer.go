// Package display describes each command's answer once. The terminal, the pages, Markdown and JUnit all show that description.
package display

import (
	"slices"
	"strings"

	"wealdsim/results"
)

// Answer is what a command concluded.
type Answer struct {
	// Name is short, such as that of the scenario.
	Name string
	// Verdict decides the exit code. An answer that is Unjudged, such as a size, shows none.
	Verdict  results.Verdict
	Unjudged bool
	// Qualifier follows the verdict on a terminal, as in ": too slow".
	Qualifier string
	Modelled  bool
	// Headline is the answer in a sentence. A terminal has it beside the verdict, or as its first line if it Leads.
	Headline string
	Leads    bool
	// Margin says how close the relay came to the nearest of its limits. It follows the verdict everywhere.
	Margin string
	// About says what was run or asked.
	About     []string
	Diagnosis *results.Diagnosis
	// Findings are figures that the run was made for. They stand beside the verdict.
	Findings Block
	// Reasons say why the verdict is not a pass.
	Reasons []string
	// Blocks hold the evidence. Asides decide nothing, and follow the verdict on a terminal.
	Blocks, Asides []Block
	// Cases are the parts of the verdict, for a CI system. Suite names them all.
	Suite string
	Cases []Case
}

// Block is a table, a list or both, under a title.
type Block struct {
	// ID, if set, is the block's anchor in a page.
	ID, Title string
	Head      []string
	Rows      []Row
	Lines     []string
	Note      string
	// Prose says that the cells are text which may wrap, and not figures. A page shows a Folded block only when asked.
	Prose, Folded, Modelled bool
	Medium                  Medium
	Keep                    Keep
}

// Medium is where a block is shown.
type Medium uint8

// A block for the terminal alone is one of which the report has a fuller form.
const (
	Everywhere Medium = iota
	TerminalOnly
	PagesOnly
)

// Row is a line of a table. Its first cell names it.
type Row []Cell

// Cell is a text, which stands out if it has a Mark.
type Cell struct {
	Text string
	Mark results.Verdict
	// Hint is an explanation, and Link the path of another report. Only a page shows those.
	Hint, Link string
}

// Case is one test case. One that was not exercised counts as skipped, and an inconclusive one as an error.
type Case struct {
	Name          string
	Verdict       results.Verdict
	Message, Body string
}

// Empty reports whether there is nothing to show.
func (b Block) Empty() bool { return len(b.Rows)+len(b.Lines) == 0 }

// Label is the heading of a column, if the block has one.
func (b Block) Label(column int) string {
	if column < len(b.Head) {
		return b.Head[column]
	}
	return ""
}

// Add appends a row of plain cells.
func (b *Block) Add(texts ...string) { b.Rows = append(b.Rows, Cells(texts...)) }

// Table makes a block of plain rows, of which the first is the head.
func Table(title string, rows [][]string) Block {
	b := Block{Title: title, Head: rows[0]}
	for _, row := range rows[1:] {
		b.Add(row...)
	}
	return b
}

// Cells makes a row of plain cells.
func Cells(texts ...string) (row Row) {
	for _, text := range texts {
		row = append(row, Cell{Text: text})
	}
	return row
}

// Marked returns the row with a mark on the cell at that place.
func (r Row) Marked(at int, mark results.Verdict) Row {
	r[at].Mark = mark
	return r
}

// Worst is the mark in the row that most needs attention, or "" if it has none.
func (r Row) Worst() (worst results.Verdict) {
	for _, c := range r {
		if Urgency(c.Mark) > Urgency(worst) {
			worst = c.Mark
		}
	}
	return worst
}

// Urgency ranks a failure highest, and no verdict lowest.
func Urgency(v results.Verdict) int {
	return slices.Index([]results.Verdict{results.Pass, results.NotExercised, results.Inconclusive, results.Fail}, v)
}

// VerdictLine is the verdict in capitals, with its qualifier.
func (a Answer) VerdictLine() string { return strings.ToUpper(string(a.Verdict)) + a.Qualifier }

// Shown lists the blocks and asides that have something for a page.
func (a Answer) Shown() []Block {
	return slices.DeleteFunc(slices.Concat(a.Blocks, a.Asides), func(b Block) bool { return b.Empty() || b.Medium == TerminalOnly })
}
