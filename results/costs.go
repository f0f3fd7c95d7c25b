package results

// Costs is what a capacity search fitted, as it is stored. Sizing and virtual time work from it.
type Costs struct {
	Relay    ProcessCosts `json:"relay"`
	Database ProcessCosts `json:"database"`
	// Proxy and Storage are all zero if the search had none.
	Proxy   ProcessCosts `json:"proxy,omitzero"`
	Storage ProcessCosts `json:"storage,omitzero"`
	// Curve says how much dearer work is for a relay with time to spare, which wakes for each frame rather than for many.
	// Work that would fill a share x of its cores at the costs above really fills x to this power.
	Curve float64 `json:"curve"`
	// Spread is how far, as a share, a run's CPU lay from the fit at worst, and MemorySpread is the same for its memory.
	// In a search that has no MemorySpread, Spread covers both.
	Spread       float64 `json:"spread"`
	MemorySpread float64 `json:"memory_spread,omitempty"`
	// Usable is the share of its cores that the work at the edge comes to, at the costs above.
	// It is 0 if CPU was not the bottleneck.
	Usable float64 `json:"usable_share"`
	// DisconnectWalk is the CPU seconds that one disconnect takes for each connection that is still there.
	DisconnectWalk float64 `json:"disconnect_seconds_per_connection"`
	PoolSize       int     `json:"db_pool_size"`
	// WorkspaceWrites is the most envelopes a second that one workspace was seen to store. They all queue on
	// one row of the database, so more cores do not raise it. It is 0 if it was not measured.
	WorkspaceWrites float64 `json:"workspace_writes_per_s,omitempty"`
	// Measured is the most of each kind of work in any run of the fit, on that many Cores.
	Measured Work `json:"measured"`
	Cores    int  `json:"cores"`
}

// Processes is how many make up the stack: the relay, its database, its proxy and its storage.
const Processes = 4

// Process names one of them, and its gauges.
type Process struct {
	Name        string
	CPU, Memory Gauge
}

// Stack lists the processes. Every list that has an entry for each process is in this order.
func Stack() [Processes]Process {
	return [...]Process{{"relay", RelayCPU, RelayMemory}, {"database", DatabaseCPU, DatabaseMemory}, {"proxy", ProxyCPU, ProxyMemory}, {"storage", StorageCPU, StorageMemory}}
}

// Processes returns the costs of each process of the Stack.
func (c *Costs) Processes() []*ProcessCosts {
	return []*ProcessCosts{&c.Relay, &c.Database, &c.Proxy, &c.Storage}
}
