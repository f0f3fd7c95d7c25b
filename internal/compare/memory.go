package compare

import "wealdsim/results"

// leastHeld is in KiB. A relay that frees all that a connection had still grows or shrinks a little, so anything less counts as this much.
const leastHeld = 8

var memoryByKind = []figure{
	{name: "memory_per_connection", unit: "KiB", subject: "an open connection", byKind: gated, read: heldByOpen},
	{name: "memory_per_closed_connection", unit: "KiB", subject: "a closed connection", byKind: gated, read: heldByClosed, floor: leastHeld},
}

// heldByOpen is how much the relay grew for each device that connected before the load.
func heldByOpen(r *results.Result) float64 {
	var connected, memory float64
	for _, p := range r.Series.Points {
		if p.Second < 0 {
			connected, memory = connected+float64(p.Counts[results.DevicesConnected]), p.Gauges[results.RelayMemory]
		}
	}
	if r.Summary.Relay == nil || r.Summary.Relay.IdleRSS == 0 || connected == 0 || memory == 0 {
		return 0
	}
	return max((memory-float64(r.Summary.Relay.IdleRSS))/connected/1024, leastHeld)
}

// heldByClosed is how much the relay grew for each connection that took the place of another, in the seconds in which that happened.
func heldByClosed(r *results.Result) float64 {
	var replaced, growth, before float64
	for _, p := range r.Series.Points {
		memory, n := p.Gauges[results.RelayMemory], float64(p.Counts[results.Reconnects])
		if before > 0 && memory > 0 && n > 0 {
			replaced, growth = replaced+n, growth+memory-before
		}
		before = memory
	}
	if replaced == 0 {
		return 0
	}
	return max(growth/replaced/1024, leastHeld)
}
