package results

import (
	"errors"
	"math"
	"slices"
)

// Costs is the model that sizing and virtual time share.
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

// Stack lists them. Whatever has something for each gives it in this order.
func Stack() [Processes]Process {
	return [...]Process{{"relay", RelayCPU, RelayMemory}, {"database", DatabaseCPU, DatabaseMemory}, {"proxy", ProxyCPU, ProxyMemory}, {"storage", StorageCPU, StorageMemory}}
}

// Processes are the costs of each.
func (c *Costs) Processes() []*ProcessCosts {
	return []*ProcessCosts{&c.Relay, &c.Database, &c.Proxy, &c.Storage}
}

// Busy is the CPU that the stack needs for that work when it has none to spare.
func (c *Costs) Busy(w Work) float64 {
	return c.Relay.Cores(w) + c.Database.Cores(w) + c.Proxy.Cores(w) + c.Storage.Cores(w)
}

// CoresUsed is the CPU that it is seen to use for it. Devices that connect keep it busy, so the curve does not apply to them.
func (c *Costs) CoresUsed(w Work) float64 {
	connecting := c.Busy(w.Connecting())
	return connecting + c.Seen(max(c.Busy(w)-connecting, 0))
}

// Seen is the CPU that is used for steady work which would take that much of a busy stack.
func (c *Costs) Seen(busy float64) float64 {
	cores := float64(max(c.Cores, 1))
	return max(busy, cores*math.Pow(busy/cores, c.Curve))
}

// IfBusy undoes Seen.
func (c *Costs) IfBusy(seen float64) float64 {
	cores := float64(max(c.Cores, 1))
	return min(seen, cores*math.Pow(seen/cores, 1/c.Curve))
}

// Times returns the costs on a processor that takes so many times as long for steady work, and for the work of connecting.
func (c Costs) Times(steady, connecting float64) *Costs {
	for _, p := range c.Processes() {
		for _, part := range parts {
			if part.Connecting {
				*part.Cost(p) *= connecting
			} else {
				*part.Cost(p) *= steady
			}
		}
	}
	c.DisconnectWalk *= steady
	return &c
}

// Check refuses costs that no search can have fitted.
func (c *Costs) Check() error {
	figures := []float64{c.Spread, c.MemorySpread, c.Usable, c.DisconnectWalk, c.WorkspaceWrites, float64(c.PoolSize), float64(c.Cores)}
	for _, p := range c.Processes() {
		for _, part := range parts {
			figures = append(figures, *part.Cost(p))
		}
		for _, h := range Holdings() {
			figures = append(figures, *h.Cost(p)/(1<<10))
		}
		figures = append(figures, p.BaseMemory/(1<<20))
	}
	work := Work{Connections: 1, Beats: 1, Deliveries: 1, Envelopes: 1}
	switch {
	case slices.ContainsFunc(figures, func(v float64) bool { return !(v >= 0 && v < 1e7) }):
		return errors.New("that search's costs are damaged: one of them is negative, or far too large")
	case c.Relay.Cores(work) == 0 || c.Relay.Memory(Footprint{Connections: 1}) == 0:
		return errors.New("that search's costs are damaged: the relay's CPU or memory is missing from them")
	case !(c.Curve > 0 && c.Curve <= 1):
		return errors.New("that search's costs are damaged: their curve must be above 0, and 1 at most")
	}
	return nil
}
