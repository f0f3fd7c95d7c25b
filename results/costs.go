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
	// Proxy is all zero if the search had none.
	Proxy ProcessCosts `json:"proxy,omitzero"`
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

// The CPU seconds that wealdrelay 0.1.27 and its database spend on each stored envelope that a RECON covers, from one short run.
const (
	ProvisionalReconRelay    = 0.7e-6
	ProvisionalReconDatabase = 0.4e-6
)

// ReconRow is the CPU seconds for each stored envelope that a RECON covers. A search that did not measure them gets the
// provisional figures if its relay had a database.
func (c *Costs) ReconRow() (relay, database float64) {
	if c.Relay.ReconRow+c.Database.ReconRow == 0 && c.Database != (ProcessCosts{}) {
		return ProvisionalReconRelay, ProvisionalReconDatabase
	}
	return c.Relay.ReconRow, c.Database.ReconRow
}

// Busy is the CPU that the relay, its database and its proxy need for that work when they have none to spare.
func (c *Costs) Busy(w Work) float64 {
	return c.Relay.Cores(w) + c.Database.Cores(w) + c.Proxy.Cores(w)
}

// CoresUsed is the CPU that they are seen to use for it.
func (c *Costs) CoresUsed(w Work) float64 {
	busy, cores := c.Busy(w), float64(max(c.Cores, 1))
	return max(busy, cores*math.Pow(busy/cores, c.Curve))
}

// Check refuses costs that no search can have fitted.
func (c *Costs) Check() error {
	figures := []float64{c.Spread, c.MemorySpread, c.Usable, c.DisconnectWalk, c.WorkspaceWrites, float64(c.PoolSize), float64(c.Cores)}
	for _, p := range []ProcessCosts{c.Relay, c.Database, c.Proxy} {
		for _, part := range parts {
			figures = append(figures, *part.Cost(&p))
		}
		figures = append(figures, p.ReconRow, p.BaseMemory/(1<<20), p.ConnectionMemory/(1<<10))
	}
	work := Work{Connections: 1, Beats: 1, Deliveries: 1, Envelopes: 1}
	switch {
	case slices.ContainsFunc(figures, func(v float64) bool { return !(v >= 0 && v < 1e7) }):
		return errors.New("that search's costs are damaged: one of them is negative, or far too large")
	case c.Relay.Cores(work) == 0 || c.Relay.Memory(work) == 0:
		return errors.New("that search's costs are damaged: the relay's CPU or memory is missing from them")
	case !(c.Curve > 0 && c.Curve <= 1):
		return errors.New("that search's costs are damaged: their curve must be above 0, and 1 at most")
	}
	return nil
}
