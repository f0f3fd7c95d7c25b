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
