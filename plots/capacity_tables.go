package plots

import (
	"fmt"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
	"wealdsim/results"
)

func trialTable(c *results.Capacity) table {
	all := table{
		Title: "Trials, in order", Modelled: c.Engine == results.VirtualEngine,
		Head: []string{"Load", "Verdict", "Bottleneck", "Length", "Ack p99", "Delivery p99", "CPU of the stack", "Relay memory"},
	}
	for _, t := range c.Trials {
		length, cpu, memory := "not run", "not measured", "not measured"
		if t.Seconds > 0 {
			length = seconds(t.Seconds)
		}
		if t.Relay != nil {
			cpu, memory = fmt.Sprintf("%.2f cores", t.Cores()), words.Bytes(t.Relay.PeakRSS)
		}
		all.Rows = append(all.Rows, []string{
			words.Number(t.Load), string(t.Verdict), string(t.Bottleneck), length,
			words.Millis(t.Ack.P99), words.Millis(t.Delivery.P99), cpu, memory,
		})
	}
	return all
}

func costTable(c *results.Costs) table {
	rows := display.CostRows(c)
	return table{Title: "Fitted costs", Head: rows[0], Rows: rows[1:]}
}
