package display

import (
	"fmt"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// CostRows is a model of costs as a table, with a column for each process that was measured. A cost that no process has is left out.
func CostRows(c *results.Costs) [][]string {
	var measured []*results.ProcessCosts
	rows := [][]string{{"Cost of"}}
	for i, p := range c.Processes() {
		if *p != (results.ProcessCosts{}) {
			measured, rows[0] = append(measured, p), append(rows[0], words.Capital(results.Stack()[i].Name))
		}
	}
	add := func(name string, cost func(*results.ProcessCosts) *float64, format func(float64) string) {
		row := []string{name}
		for _, p := range measured {
			row = append(row, format(*cost(p)))
		}
		if slices.ContainsFunc(row[1:], func(cell string) bool { return cell != format(0) }) {
			rows = append(rows, row)
		}
	}
	for _, part := range results.Parts() {
		add(part.Of, part.Cost, func(seconds float64) string { return fmt.Sprintf("%.1f µs", seconds*1e6*max(part.Per, 1)) })
	}
	for _, h := range results.Holdings() {
		add(h.Of+", in memory", h.Cost, func(bytes float64) string { return words.Bytes(bytes * h.Per) })
	}
	return rows
}
