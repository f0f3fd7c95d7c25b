package display

import (
	"fmt"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// CostRows is a model of costs as a table, with a column for each process that was measured. A cost that no process has is left out.
func CostRows(c *results.Costs) [][]string {
	cost := func(seconds float64) string { return fmt.Sprintf("%.1f µs", seconds*1e6) }
	rows := [][]string{{"Cost of"}}
	for _, part := range results.Parts() {
		rows = append(rows, []string{part.Of})
	}
	rows = append(rows, []string{"a connection, in memory"})
	for i, p := range []results.ProcessCosts{c.Relay, c.Database, c.Proxy} {
		if p == (results.ProcessCosts{}) {
			continue
		}
		column := []string{[...]string{"Relay", "Database", "Proxy"}[i]}
		for _, part := range results.Parts() {
			column = append(column, cost(*part.Cost(&p)))
		}
		for row, cell := range append(column, words.Bytes(p.ConnectionMemory)) {
			rows[row] = append(rows[row], cell)
		}
	}
	return append(rows[:1], slices.DeleteFunc(rows[1:], func(row []string) bool {
		return !slices.ContainsFunc(row[1:], func(cell string) bool { return cell != cost(0) })
	})...)
}
