package terminal

import (
	"cmp"
	"fmt"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// otherTrafficRows are the figures of commits, calls and cursors, for a run that had any.
func otherTrafficRows(s results.Summary) (rows [][]string) {
	n := func(c results.Counter) string { return words.Count(s.Counters[c]) }
	if s.Counters[results.CommitsSent]+s.Counters[results.CommitsReplayed] > 0 {
		rows = append(rows, []string{"commits", fmt.Sprintf("%s stored, %s delivered, %s replayed",
			n(results.CommitsStored), n(results.CommitsDelivered), n(results.CommitsReplayed))})
	}
	if lost, late, ok := s.MediaShares(); ok {
		rows = append(rows, []string{"calls", fmt.Sprintf("%s made, %s refused; %.2f%% of frames were lost, and %.2f%% too late for the jitter buffer",
			n(results.CallsMade), n(results.CallsRefused), 100*lost, 100*late)})
	}
	if s.Counters[results.CursorsSent] > 0 {
		rows = append(rows, []string{"cursors", fmt.Sprintf("%s sent, %s delivered, %s shed, %s refused",
			n(results.CursorsSent), n(results.CursorsDelivered), n(results.CursorsShed), n(results.CursorsRefused))})
	}
	return rows
}

// gridRows are the table of probes, under its heading.
func gridRows(s results.Summary) [][]string {
	floods, trials, cells := results.Grid(s.Cells)
	rows := [][]string{{"MEANWHILE"}}
	for _, flood := range floods {
		rows[0] = append(rows[0], "QUEUE FULL OF "+strings.ToUpper(flood))
	}
	for i, trial := range trials {
		row := []string{cmp.Or(trial, "nothing")}
		for _, c := range cells[i] {
			row = append(row, c.Outcome())
		}
		rows = append(rows, row)
	}
	return rows
}
