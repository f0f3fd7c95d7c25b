package results

// Toll is what a fault cost the devices that it hit. The run's own latencies leave these samples out.
// Faults that overlap share their samples.
type Toll struct {
	// Hit says whom the fault fell on.
	Hit      string  `json:"hit"`
	Ack      Latency `json:"ack"`
	Delivery Latency `json:"delivery"`
	// Share is the part of all the run's deliveries that Delivery holds.
	Share float64 `json:"share_of_deliveries"`
}

// Window is what was measured during one event.
type Window struct {
	// End is when it closes, in seconds from the start of the load. It opens with the event.
	End float64 `json:"end_s"`
	// Hit says whom the event fell on.
	Hit string `json:"hit"`
	// Latency is that of what fell due within it, however late that arrived, and any that the event's kind timed.
	Latency map[Measure]Latency `json:"latency"`
	// Notes are clauses that the event's kind adds to its line.
	Notes []string `json:"notes,omitempty"`
}
