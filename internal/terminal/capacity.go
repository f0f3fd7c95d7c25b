package terminal

import (
	"fmt"
	"io"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
	"wealdsim/results"
)

// Capacity writes a search's trials, its costs and its answer.
func Capacity(w io.Writer, c *results.Capacity) {
	Lines(w, fmt.Sprintf("%s against %s, in %s", c.Scenario, c.Target, c.Unit), "")
	Table(w, TrialRows(c))
	if c.Costs != nil {
		Table(w, display.CostRows(c.Costs))
	}
	Lines(w, c.Notes...)
	Lines(w, c.Answer(), fmt.Sprintf("Bottleneck: %s; %s.", c.Bottleneck, c.Evidence))
}

// TrialRows is the trials as a table.
func TrialRows(c *results.Capacity) [][]string {
	rows := [][]string{{"LOAD", "VERDICT", "ACK P99", "DELIVERY P99", "CPU OF THE STACK", "RELAY MEMORY"}}
	for _, t := range c.Trials {
		row := []string{words.Number(t.Load), string(t.Verdict), words.Millis(t.Ack.P99), words.Millis(t.Delivery.P99), "", ""}
		if t.Relay != nil {
			row[4], row[5] = fmt.Sprintf("%.2f cores", t.Cores()), words.Bytes(t.Relay.PeakRSS)
		}
		rows = append(rows, row)
	}
	return rows
}
