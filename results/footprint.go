package results

// Footprint is what a load keeps in memory at its worst moment, while every reader keeps up. Each field has its Holding.
type Footprint struct {
	Connections float64 `json:"connections,omitempty"`
	// Returning are the devices that connect again, whose old connection a proxy may still hold.
	Returning float64 `json:"returning,omitempty"`
	// Rows are those of the longest log, once for each device that connects in one wave.
	Rows float64 `json:"recon_rows,omitempty"`
	// FrameBytes is the largest frame, once for each connection, whose buffers grow to hold it.
	FrameBytes float64 `json:"frame_bytes,omitempty"`
	// CachedBytes is what the database stores, up to the size of its shared buffers.
	CachedBytes float64 `json:"cached_bytes,omitempty"`
	// BacklogBytes is what a device would have to fetch if it had missed the whole load, up to what a relay reads for it at once.
	BacklogBytes float64 `json:"backlog_bytes,omitempty"`
	// Transfers is the number of uploads and downloads on a log scale, on which twice as many are one more. Each 4 MiB counts as another.
	Transfers float64 `json:"transfers,omitempty"`
}

// Holding declares one part of a Footprint, and the bytes that each unit of it takes.
type Holding struct {
	// Of names its row in the table of costs. The row gives the cost of Per units.
	Of     string
	Per    float64
	Amount func(*Footprint) *float64
	Cost   func(*ProcessCosts) *float64
	// Guess names it among what a search did not measure.
	Guess string
}

// Holdings lists every part of a Footprint.
func Holdings() []Holding {
	return []Holding{
		{"a connection", 1, func(f *Footprint) *float64 { return &f.Connections }, func(c *ProcessCosts) *float64 { return &c.ConnectionMemory }, ""},
		{
			"a device that returns", 1, func(f *Footprint) *float64 { return &f.Returning },
			func(c *ProcessCosts) *float64 { return &c.ReturnMemory }, "the memory of a reconnection",
		},
		{
			"a RECON of 100,000 rows", 1e5, func(f *Footprint) *float64 { return &f.Rows },
			func(c *ProcessCosts) *float64 { return &c.RowMemory }, "the memory of a RECON",
		},
		{
			"a MiB of frames", 1 << 20, func(f *Footprint) *float64 { return &f.FrameBytes },
			func(c *ProcessCosts) *float64 { return &c.FrameMemory }, "the memory of large frames",
		},
		{
			"a MiB that is stored, up to 128", 1 << 20, func(f *Footprint) *float64 { return &f.CachedBytes },
			func(c *ProcessCosts) *float64 { return &c.CacheMemory }, "the memory that follows the data",
		},
		{
			"a MiB of backlog, up to 24", 1 << 20, func(f *Footprint) *float64 { return &f.BacklogBytes },
			func(c *ProcessCosts) *float64 { return &c.BacklogMemory }, "the memory of catching up",
		},
		{
			"twice as many transfers", 1, func(f *Footprint) *float64 { return &f.Transfers },
			func(c *ProcessCosts) *float64 { return &c.TransferMemory }, "the memory of files",
		},
	}
}
