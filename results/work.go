package results

import "slices"

// Work is a load as a relay feels it: connections, and things done each second. Each field has its Part.
type Work struct {
	Connections float64 `json:"connections"`
	Beats       float64 `json:"beats_per_s"`
	Deliveries  float64 `json:"deliveries_per_s"`
	Envelopes   float64 `json:"envelopes_per_s"`
	// Commits are those that are made, and Media the frames of calls that reach a listener.
	Commits float64 `json:"commits_per_s,omitempty"`
	Media   float64 `json:"media_per_s,omitempty"`
	// BytesIn and BytesOut are those of the frames that the relay takes and sends. Transfers are uploads and downloads, of FileBytes in all.
	BytesIn   float64 `json:"bytes_in_per_s,omitempty"`
	BytesOut  float64 `json:"bytes_out_per_s,omitempty"`
	Transfers float64 `json:"transfers_per_s,omitempty"`
	FileBytes float64 `json:"file_bytes_per_s,omitempty"`
	// Listed are the files that manifests list, and ClaimRows the claims that the database reads to look those up.
	Listed    float64 `json:"listed_per_s,omitempty"`
	ClaimRows float64 `json:"claim_rows_per_s,omitempty"`
	// These four are the work of connecting again during the load. Replays are the old commits that subscriptions bring.
	Handshakes    float64 `json:"handshakes_per_s,omitempty"`
	Subscriptions float64 `json:"subscriptions_per_s,omitempty"`
	Replays       float64 `json:"replays_per_s,omitempty"`
	ReconRows     float64 `json:"recon_rows_per_s,omitempty"`
}

// ProcessCosts is what work costs one process that is fully busy.
type ProcessCosts struct {
	// Connection is the cores that one open connection takes. The others, up to the memory, are the CPU seconds for one such event.
	Connection float64 `json:"connection_cores"`
	Beat       float64 `json:"beat_seconds"`
	Delivery   float64 `json:"delivery_seconds"`
	Envelope   float64 `json:"envelope_seconds"`
	Handshake  float64 `json:"handshake_seconds"`
	// Searches by early releases have none of these four, and their Handshake includes one subscription.
	Subscription float64 `json:"subscription_seconds,omitempty"`
	Replay       float64 `json:"replay_seconds,omitempty"`
	Commit       float64 `json:"commit_seconds,omitempty"`
	Media        float64 `json:"media_seconds,omitempty"`
	// Older searches have none of these five. ReconRow is for each stored envelope that a RECON covers.
	ByteIn   float64 `json:"byte_in_seconds,omitempty"`
	ByteOut  float64 `json:"byte_out_seconds,omitempty"`
	Transfer float64 `json:"transfer_seconds,omitempty"`
	FileByte float64 `json:"file_byte_seconds,omitempty"`
	ReconRow float64 `json:"recon_row_seconds,omitempty"`
	// No search fits these two.
	Listed   float64 `json:"listed_seconds,omitempty"`
	ClaimRow float64 `json:"claim_row_seconds,omitempty"`

	BaseMemory       float64 `json:"base_bytes"`
	ConnectionMemory float64 `json:"connection_bytes"`
	// These are the bytes for each unit of the other parts of a Footprint.
	ReturnMemory   float64 `json:"return_bytes,omitempty"`
	RowMemory      float64 `json:"recon_row_bytes,omitempty"`
	FrameMemory    float64 `json:"frame_byte_bytes,omitempty"`
	BacklogMemory  float64 `json:"backlog_byte_bytes,omitempty"`
	CacheMemory    float64 `json:"cached_byte_bytes,omitempty"`
	TransferMemory float64 `json:"transfer_bytes,omitempty"`
}

// Part declares one part of Work, and what it costs.
type Part struct {
	// Of names its row in the table of costs. The row gives the cost of Per units, or of one if Per is 0.
	Of   string
	Per  float64
	Rate func(*Work) *float64
	Cost func(*ProcessCosts) *float64
	// Task is set if a comparison gates its cost. Tasks fills in the counters.
	Task Task
	// Connecting marks work that comes with connecting, and is fitted apart from the steady load.
	Connecting bool
	// Apart marks work whose cost no search measures. It was measured apart, and is always taken from the search that is built in.
	Apart bool
	// Write marks work that is stored, and so queues on its workspace's row in the database.
	Write bool
	// Trips is how many round trips to the database wealdrelay makes for one unit, with the checks of its pool's connections.
	Trips float64
	// If a search did not measure its cost, that is taken from the part that it is Like, or else from the search that is built in.
	// Guess names it in the list of what was not measured.
	Like  *Part
	Guess string
	// One unit of it has the generator read so many Frames, and spend so many seconds of CPU on Making it.
	Frames, Making float64
}

// The parts that belong to no one kind of traffic.
var (
	connectionWork = &Part{
		Of:   "an open connection, each second",
		Rate: func(w *Work) *float64 { return &w.Connections }, Cost: func(c *ProcessCosts) *float64 { return &c.Connection },
	}
	handshakeWork = &Part{
		Of: "a handshake", Trips: 45, Connecting: true, Task: Task{Unit: "connection", Subject: "connecting"},
		Rate: func(w *Work) *float64 { return &w.Handshakes }, Cost: func(c *ProcessCosts) *float64 { return &c.Handshake },
	}
	subscriptionWork = &Part{
		Of: "a subscription", Trips: 30, Connecting: true, Task: Task{Unit: "subscription", Subject: "a SUB with its replay"},
		Rate: func(w *Work) *float64 { return &w.Subscriptions }, Cost: func(c *ProcessCosts) *float64 { return &c.Subscription },
	}
	reconWork = &Part{
		Of: "1,000 rows that a RECON reads", Per: 1000, Connecting: true, Guess: "the rows that a RECON reads",
		Task: Task{Unit: "recon_row", Subject: "RECON of a long log"},
		Rate: func(w *Work) *float64 { return &w.ReconRows }, Cost: func(c *ProcessCosts) *float64 { return &c.ReconRow },
	}
	bytesInWork = &Part{
		Of: "a KiB that a device sends", Per: 1 << 10, Guess: "the bytes that devices send",
		Rate: func(w *Work) *float64 { return &w.BytesIn }, Cost: func(c *ProcessCosts) *float64 { return &c.ByteIn },
	}
	bytesOutWork = &Part{
		Of: "a KiB that a device is sent", Per: 1 << 10, Guess: "the bytes that devices are sent",
		Rate: func(w *Work) *float64 { return &w.BytesOut }, Cost: func(c *ProcessCosts) *float64 { return &c.ByteOut },
	}
	deliveryWork = &Part{
		Of: "a delivery", Frames: 1, Task: Task{Unit: "delivery", Subject: "a delivery"},
		Rate: func(w *Work) *float64 { return &w.Deliveries }, Cost: func(c *ProcessCosts) *float64 { return &c.Delivery },
	}
)

var parts = func() []*Part {
	all := []*Part{connectionWork, handshakeWork, subscriptionWork, reconWork}
	for _, k := range kinds {
		all = append(all, k.Parts...)
	}
	return append(all, deliveryWork, bytesInWork, bytesOutWork)
}()

// Parts lists every part of Work. The caller must not change them.
func Parts() []*Part { return slices.Clip(parts) }

// Plus returns w with o added that many times.
func (w Work) Plus(o Work, times float64) Work {
	for _, p := range parts {
		*p.Rate(&w) += times * *p.Rate(&o)
	}
	return w
}

// Writes is how many things are stored.
func (w Work) Writes() (n float64) {
	for _, p := range parts {
		if p.Write {
			n += *p.Rate(&w)
		}
	}
	return n
}

// Work is the mean load of a run.
func (s Summary) Work() Work {
	w := Work{Connections: float64(s.Counters[DevicesConnected] + s.Counters[ProbeDevicesConnected])}
	for _, c := range counterSpecs {
		rate := float64(s.Counters[c.Counter]) / s.Duration
		if c.makes != nil {
			*c.makes.Rate(&w) += rate
		}
		if c.spares != nil {
			*c.spares.Rate(&w) -= rate
		}
	}
	return w
}
