// Package markdown writes text for a ticket or a pull request, in which it must stay text.
package markdown

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"strings"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
	"wealdsim/results"
)

// markup is whatever Markdown could take for formatting, a link or a mention.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#!$@]|: ?|www\\.")

// Escape makes text safe to put anywhere on a line.
func Escape(text string) string {
	return markup.ReplaceAllStringFunc(words.Plain(text), func(s string) string {
		switch s {
		case ": ":
			return s
		case "@", ":", "#":
			return s + "&#8288;" // a forge links these even when escaped, unless something follows
		case "www.":
			return "www&#8288;."
		}
		return `\` + s
	})
}

// Of writes an answer as a whole document.
func Of(a display.Answer) []byte {
	var b bytes.Buffer
	if !a.Leads && !a.Unjudged {
		a.Headline = string(a.Verdict) + ". " + a.Headline
	}
	fmt.Fprintf(&b, "## wealdsim: %s\n\n", Escape(a.Headline))
	if a.Margin != "" {
		fmt.Fprintf(&b, "%s\n\n", Escape(a.Margin))
	}
	for _, line := range a.About {
		fmt.Fprintf(&b, "%s\n\n", Escape(line))
	}
	list(&b, a.Reasons)
	for _, block := range a.Shown() {
		if block.Folded {
			fmt.Fprintf(&b, "<details><summary>%s</summary>\n\n", html.EscapeString(block.Title))
		} else if block.Title != "" {
			fmt.Fprintf(&b, "### %s\n\n", Escape(block.Title))
		}
		list(&b, block.Lines)
		if table(&b, block); block.Note != "" {
			fmt.Fprintf(&b, "%s\n\n", Escape(block.Note))
		}
		if block.Folded {
			b.WriteString("</details>\n\n")
		}
	}
	return b.Bytes()
}

func list(b *bytes.Buffer, items []string) {
	for _, item := range items {
		fmt.Fprintf(b, "- %s\n", Escape(item))
	}
	if len(items) > 0 {
		b.WriteString("\n")
	}
}

func table(b *bytes.Buffer, block display.Block) {
	if len(block.Rows) == 0 {
		return
	}
	head := make([]string, len(block.Rows[0]))
	copy(head, block.Head)
	for i, row := range append([]display.Row{display.Cells(head...)}, block.Rows...) {
		for _, cell := range row {
			if cell.Mark == results.Fail {
				fmt.Fprintf(b, "| **%s** ", Escape(cell.Text))
			} else {
				fmt.Fprintf(b, "| %s ", Escape(cell.Text))
			}
		}
		if b.WriteString("|\n"); i == 0 {
			b.WriteString(strings.Repeat("| --- ", len(row)) + "|\n")
		}
	}
	b.WriteString("\n")
}
