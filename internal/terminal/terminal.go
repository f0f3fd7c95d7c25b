// Package terminal writes answers and progress for people at a terminal.
package terminal

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
	"wealdsim/results"
)

// Table writes aligned rows. Whatever a cell holds stays text.
func Table(w io.Writer, rows [][]string) {
	tw := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = words.Plain(cell)
		}
		fmt.Fprintln(tw, "  "+strings.Join(cells, "\t"))
	}
	_ = tw.Flush() // there is nowhere left to report that the terminal is gone
	fmt.Fprintln(w)
}

// Lines writes each text on a line of its own.
func Lines(w io.Writer, texts ...string) {
	for _, text := range texts {
		fmt.Fprintln(w, words.Plain(text))
	}
}

// Answer writes the evidence first and the verdict last, where it stays on the screen.
func Answer(w io.Writer, a display.Answer) {
	if a.Leads {
		Lines(w, a.Headline)
	}
	Lines(w, a.About...)
	Lines(w, "")
	for _, b := range a.Blocks {
		if block(w, b) && len(b.Rows) == 0 {
			Lines(w, "")
		}
	}
	if !a.Unjudged {
		Lines(w, a.VerdictLine())
	}
	if !a.Leads {
		Lines(w, a.Headline)
	}
	if a.Margin != "" {
		Lines(w, a.Margin)
	}
	Lines(w, a.Reasons...)
	for _, row := range a.Findings.Rows {
		Lines(w, row[0].Text+": "+row[1].Text)
	}
	for _, b := range a.Asides {
		block(w, b)
	}
	diagnosis(w, a.Diagnosis)
}

// block reports whether it had anything to write.
func block(w io.Writer, b display.Block) bool {
	if b.Empty() || b.Medium == display.PagesOnly {
		return false
	}
	if len(b.Rows) == 0 && b.Title != "" {
		Lines(w, b.Title+":")
	}
	if Lines(w, b.Lines...); len(b.Rows) > 0 {
		Table(w, tableRows(b))
	} else if b.Note != "" {
		Lines(w, b.Note)
	}
	return true
}

func tableRows(b display.Block) (rows [][]string) {
	head := b.Head
	if head == nil && b.Title != "" {
		head = []string{b.Title, ""}
	}
	if head != nil {
		rows = [][]string{strings.Split(strings.ToUpper(strings.Join(head, "\t")), "\t")}
		if b.Modelled {
			rows[0][0] = "MODELLED " + rows[0][0]
		}
	}
	for _, row := range b.Rows {
		var texts []string
		for _, c := range row {
			if c.Mark == results.Fail && !b.Prose {
				c.Text += " !"
			}
			texts = append(texts, c.Text)
		}
		rows = append(rows, texts)
	}
	if b.Note != "" {
		rows = append(rows, []string{b.Note})
	}
	return rows
}

// diagnosis writes why a run did not pass. d is nil if it did.
func diagnosis(w io.Writer, d *results.Diagnosis) {
	if d == nil {
		return
	}
	Lines(w, "", strings.TrimSpace(fmt.Sprintf("DIAGNOSIS (%s): %s %s", d.Cause, d.What, d.When())), "  Evidence: "+d.Evidence, "  Try: "+d.Try)
	if d.Command != "" {
		Lines(w, "    "+d.Command)
	}
	Lines(w, "")
}

// Repeat writes one run of several on a line, and the reasons if it did not pass.
func Repeat(w io.Writer, dir string, s results.Summary) {
	verdict := string(s.Verdict)
	a, _ := display.OfRun(s).Brief()
	if s.Failure != "" {
		verdict += "; " + s.Failure.Words()
	}
	if verdict += "; "; s.Modelled() {
		verdict += "modelled "
	}
	Lines(w, fmt.Sprintf("%s: %sack p99 %s, delivery p99 %s", dir, verdict, words.Millis(s.Latency[results.Ack].P99), words.Millis(s.Latency[results.Delivery].P99)))
	Lines(w, a.Reasons...)
	for _, b := range a.Asides {
		if b.ID != display.NotesID {
			block(w, b)
		}
	}
	diagnosis(w, a.Diagnosis)
}
