package results

import (
	"path/filepath"
	"time"

	"wealdsim/internal/words"
)

// CapacityFile is what a capacity search writes in its folder, after every trial.
const CapacityFile = "capacity.json"

// Bottleneck is what gave out first.
type Bottleneck string

// The bottlenecks.
const (
	ByRelayCPU      Bottleneck = "relay-cpu"
	ByMemory        Bottleneck = "memory"
	ByDatabasePool  Bottleneck = "database-pool"
	ByConnectionCap Bottleneck = "connection-cap"
	ByGenerator     Bottleneck = "generator"
	// ByWorkspaceRow is the one database row that all of a workspace's writes queue on.
	ByWorkspaceRow Bottleneck = "workspace-row"
	// ByNothing means that the greatest load of the search held.
	ByNothing Bottleneck = "none"
	// ByUnknown means that a trial broke with no measured resource full.
	ByUnknown Bottleneck = "unknown"
)

// Capacity is the content of capacity.json.
type Capacity struct {
	Format   int       `json:"format"`
	Scenario string    `json:"scenario"`
	Engine   string    `json:"engine"`
	Target   string    `json:"target"`
	Machine  Machine   `json:"machine"`
	Started  time.Time `json:"started"`
	// BuiltIn marks the search that comes with wealdsim, which says nothing of the processor that a user will rent.
	BuiltIn bool `json:"-"`
	// RelayCores is how many processors the relay and its database were held to, or 0 if they shared the machine.
	RelayCores int `json:"relay_cores,omitempty"`
	// Identity has a digest of each thing that could change the answer, under a name such as "target" or "machine".
	// Only a search with the same digests may resume this one. Folders from early releases have none.
	Identity map[string]string `json:"identity,omitempty"`
	// Search is one digest of the whole identity.
	Search string `json:"search"`

	// Vary is what the search changes, and Unit what its loads are in.
	Vary string `json:"vary"`
	Unit string `json:"unit"`
	// MaxLoad is the greatest load that held, or 0 if none did. MaxDevices is the devices in that trial.
	MaxLoad    float64 `json:"max_load"`
	MaxDevices int     `json:"max_devices"`
	// Low and High bound the relay's own limit: they are the loads that held and that failed, widened by as much as
	// the machine's speed moved during the search. High is 0 if no load failed. Searches by early releases have neither.
	Low  float64 `json:"low_load,omitempty"`
	High float64 `json:"high_load,omitempty"`
	// AtLeast says that the relay's own limit was not found. Confirmed says that MaxLoad held twice.
	AtLeast   bool `json:"at_least"`
	Confirmed bool `json:"confirmed"`
	Finished  bool `json:"finished"`
	// Extrapolated says that a modelled search held loads beyond those of its calibration.
	Extrapolated bool `json:"extrapolated,omitempty"`

	Bottleneck Bottleneck `json:"bottleneck"`
	Evidence   string     `json:"evidence"`
	Notes      []string   `json:"notes,omitempty"`

	// Trials are in the order in which they ran. An inconclusive one is followed by a second try at the same load.
	Trials []Trial `json:"trials"`
	// SetAside are trials that the answer does not rest on: those that tested, on resuming, whether the relay
	// still behaved as before, and the earlier trials of a relay that did not.
	SetAside []Trial `json:"set_aside,omitempty"`
	// CostRuns each lean on one kind of work, so that the costs can be told apart.
	CostRuns []Trial `json:"cost_runs,omitempty"`
	Costs    *Costs  `json:"costs,omitempty"`

	// Edge is the run of EdgeTrial, and Shape its devices in words. They are read from that trial's folder, if it is still there.
	Edge  *Summary `json:"-"`
	Shape string   `json:"-"`
}

// EdgeTrial is the last trial that held the greatest load. If none held, it is the last of those that were measured.
func (c *Capacity) EdgeTrial() (edge Trial) {
	for _, t := range c.Trials {
		if t.Folder != "" && (c.MaxLoad == 0 || (t.Verdict == Pass && t.Load == c.MaxLoad)) {
			edge = t
		}
	}
	return edge
}

// Trial is one run of a search.
type Trial struct {
	Load    float64 `json:"load"`
	Folder  string  `json:"folder,omitempty"`
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"`
	// Bottleneck and Evidence are set unless it passed.
	Bottleneck Bottleneck `json:"bottleneck,omitempty"`
	Evidence   string     `json:"evidence,omitempty"`

	Work     Work     `json:"work"`
	Ack      Latency  `json:"ack"`
	Delivery Latency  `json:"delivery"`
	Seconds  float64  `json:"seconds"`
	Relay    *Usage   `json:"relay,omitempty"`
	Database *Usage   `json:"database,omitempty"`
	Proxy    *Usage   `json:"proxy,omitempty"`
	Storage  *Usage   `json:"storage,omitempty"`
	Own      Usage    `json:"generator"`
	PoolSize int      `json:"db_pool_size,omitempty"`
	DropCPU  *float64 `json:"mass_disconnect_cpu_seconds,omitempty"`
	// MostWrites is set for the run in which one workspace is offered more envelopes than it can store: so many a second were.
	MostWrites *float64 `json:"most_writes_per_s,omitempty"`
	// These count the subscriptions, the stored frames that those brought, and the rows that RECONs read, while the devices first connected.
	Subscribed float64 `json:"subscribed,omitempty"`
	Replayed   float64 `json:"replayed,omitempty"`
	Reconciled float64 `json:"reconciled,omitempty"`
	// Footprint is what the run was forecast to keep in memory.
	Footprint Footprint `json:"footprint,omitzero"`
	// Slowness is how long the machine took for a fixed piece of work during the run, in a unit that only serves to compare trials.
	Slowness float64 `json:"slowness,omitempty"`
}

// OpenCapacity reads a capacity search's folder.
func OpenCapacity(dir string) (*Capacity, error) {
	var c Capacity
	if err := readJSON(filepath.Join(dir, CapacityFile), &c); err != nil {
		return nil, err
	}
	return &c, nil
}

// Usages has one for each process of the Stack, which is nil if that was not watched.
func (t Trial) Usages() [Processes]*Usage {
	return [...]*Usage{t.Relay, t.Database, t.Proxy, t.Storage}
}

// Cores is the CPU that the stack used, or 0 if it was not watched.
func (t Trial) Cores() (cores float64) {
	for _, u := range t.Usages() {
		if u != nil && t.Seconds > 0 {
			cores += u.CPUSeconds / t.Seconds
		}
	}
	return cores
}

// Answer is the outcome in one sentence.
func (c *Capacity) Answer() string {
	answer := words.Number(c.MaxLoad) + " " + c.Unit
	switch {
	case c.MaxLoad == 0 && (c.AtLeast || !c.Finished):
		answer = "not known, since no trial has shown what the relay holds"
	case c.MaxLoad == 0:
		answer = "no load that was tried held"
	case c.AtLeast || !c.Finished:
		answer = "at least " + answer
	}
	if c.MaxLoad > 0 && c.High > 0 && c.Finished {
		answer += " (the limit lies between " + words.Number(c.Low) + " and " + words.Number(c.High) + ")"
	}
	if c.MaxLoad > 0 && !c.Confirmed {
		answer += ", not confirmed by a repeat"
	}
	if c.Extrapolated {
		answer += ", extrapolated"
	}
	if c.Engine == VirtualEngine {
		return "Modelled capacity: " + answer + "."
	}
	return "Capacity: " + answer + "."
}
