package terminal

import (
	"cmp"
	"strings"

	"wealdsim/internal/display"
	"wealdsim/results"
)

// gridRows are the table of probes, under its heading.
func gridRows(s results.Summary) [][]string {
	floods, trials, cells := display.Grid(s.Cells)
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
