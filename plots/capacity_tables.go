package plots

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
)

func trialTable(c *results.Capacity) table {
	all := table{
		Title: "Trials, in order", Modelled: c.Engine == results.VirtualEngine,
		Head: []string{"Load", "Verdict", "Bottleneck", "Length", "Ack p99", "Delivery p99", "Relay and database CPU", "Relay memory"},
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
	t := table{Title: "Fitted costs", Head: []string{"Process", "Connection", "Handshake", "Beat", "Delivery", "Envelope"}}
	micros := func(seconds float64) string { return fmt.Sprintf("%.1f µs", seconds*1e6) }
	add := func(name string, p results.ProcessCosts) {
		connection := fmt.Sprintf("%s, %s a second", words.Bytes(p.ConnectionMemory), micros(p.Connection))
		t.Rows = append(t.Rows, []string{name, connection, micros(p.Handshake), micros(p.Beat), micros(p.Delivery), micros(p.Envelope)})
	}
	add("Relay", c.Relay)
	if c.Database != (results.ProcessCosts{}) {
		add("Database", c.Database)
	}
	return t
}
