package tally

import "wealdsim/results"

// Downtime adds to what devices have seen of the restart that is the scenario's nth event.
func (t *Tally) Downtime(n int, d results.Downtime) {
	t.total.Add(results.Measurements{Downtimes: map[int]results.Downtime{n: d}})
}
