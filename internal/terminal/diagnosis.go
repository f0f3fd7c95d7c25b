package terminal

import (
	"fmt"
	"io"
	"strings"

	"wealdsim/internal/display"
	"wealdsim/results"
)

// diagnosis writes why a run did not pass. d is nil if it did.
func diagnosis(w io.Writer, d *results.Diagnosis) {
	if d == nil {
		return
	}
	Lines(w, strings.TrimSpace(fmt.Sprintf("DIAGNOSIS (%s): %s %s", d.Cause, d.What, d.When())), "  Evidence: "+d.Evidence, "  Try: "+d.Try)
	if d.Command != "" {
		Lines(w, "    "+d.Command)
	}
	Lines(w, "")
}

// advice repeats the cause under the verdict, for a reader who sees only the last lines.
func advice(w io.Writer, d *results.Diagnosis) {
	if d != nil {
		Lines(w, d.What+" The diagnosis above says what to try.")
	}
}

// eventRows has a line for each fault, and for each other event that has a window.
func eventRows(s results.Summary) [][]string {
	rows := [][]string{{heading(s, "FAULTS"), ""}}
	for _, e := range s.Events {
		if account := display.Account(e); account != "" {
			rows = append(rows, []string{fmt.Sprintf("%s at %.4g s", e.Label, e.Start), account})
		}
		if e.Window != nil {
			rows[0][0] = heading(s, "EVENTS")
		}
	}
	return rows
}
