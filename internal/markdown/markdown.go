// Package markdown writes text for a ticket or a pull request, in which it must stay text.
package markdown

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"wealdsim/internal/words"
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

// List writes a list, and an empty line after it.
func List(b *bytes.Buffer, items []string) {
	for _, item := range items {
		fmt.Fprintf(b, "- %s\n", Escape(item))
	}
	b.WriteString("\n")
}

// Table writes a table whose first row is its head, and an empty line after it.
func Table(b *bytes.Buffer, rows [][]string) {
	for i, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(b, "| %s ", Escape(cell))
		}
		b.WriteString("|\n")
		if i == 0 {
			b.WriteString(strings.Repeat("| --- ", len(row)) + "|\n")
		}
	}
	b.WriteString("\n")
}
