package results

import (
	"math"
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
	Own      Usage    `json:"generator"`
	PoolSize int      `json:"db_pool_size,omitempty"`
	DropCPU  *float64 `json:"mass_disconnect_cpu_seconds,omitempty"`
}

// Work is a load as a relay feels it: connections, and things done each second.
type Work struct {
	Connections float64 `json:"connections"`
	Beats       float64 `json:"beats_per_s"`
	Deliveries  float64 `json:"deliveries_per_s"`
	Envelopes   float64 `json:"envelopes_per_s"`
	// Commits are those that are made, and Media the frames of calls that reach a listener.
	Commits float64 `json:"commits_per_s,omitempty"`
	Media   float64 `json:"media_per_s,omitempty"`
	// These three are the work of connecting again during the load. Replays are the old commits that subscriptions bring.
	Handshakes    float64 `json:"handshakes_per_s,omitempty"`
	Subscriptions float64 `json:"subscriptions_per_s,omitempty"`
	Replays       float64 `json:"replays_per_s,omitempty"`
}

// Plus returns w with o added that many times.
func (w Work) Plus(o Work, times float64) Work {
	theirs := o.parts()
	for i, part := range w.parts() {
		*part += times * *theirs[i]
	}
	return w
}

func (w *Work) parts() [9]*float64 {
	return [...]*float64{&w.Connections, &w.Beats, &w.Deliveries, &w.Envelopes, &w.Commits, &w.Media, &w.Handshakes, &w.Subscriptions, &w.Replays}
}

// Work is the mean load of a run.
func (s Summary) Work() Work {
	rate := func(c Counter) float64 { return float64(s.Counters[c]) / s.Duration }
	return Work{
		Connections: float64(s.Counters[DevicesConnected] + s.Counters[ProbeDevicesConnected]),
		Beats:       rate(BeatsSent) + rate(CursorsSent) - rate(CursorsRefused), Envelopes: rate(EnvelopesAcked),
		Deliveries: rate(BeatsDelivered) + rate(EnvelopesDelivered) + rate(CursorsDelivered) + rate(CommitsDelivered),
		Commits:    rate(CommitsStored), Media: rate(MediaDelivered),
		Handshakes: rate(HandshakesUnderLoad), Subscriptions: rate(SubscriptionsUnderLoad), Replays: rate(ReplaysUnderLoad),
	}
}

// Beyond reports whether any part of w is clearly more than that of o.
func (w Work) Beyond(o Work) bool {
	const slack = 1.05
	return w.Connections > slack*o.Connections || w.Beats > slack*o.Beats ||
		w.Deliveries > slack*o.Deliveries || w.Envelopes > slack*o.Envelopes
}

// Costs is the model that sizing and virtual time share.
type Costs struct {
	Relay    ProcessCosts `json:"relay"`
	Database ProcessCosts `json:"database"`
	// Curve says how much dearer work is for a relay with time to spare, which wakes for each frame rather than for many.
	// Work that would fill a share x of its cores at the costs above really fills x to this power.
	Curve float64 `json:"curve"`
	// Spread is how far, as a share, a run's CPU or memory lay from the fit at worst.
	Spread float64 `json:"spread"`
	// Usable is the share of its cores that the work at the edge comes to, at the costs above.
	// It is 0 if CPU was not the bottleneck.
	Usable float64 `json:"usable_share"`
	// DisconnectWalk is the CPU seconds that one disconnect takes for each connection that is still there.
	DisconnectWalk float64 `json:"disconnect_seconds_per_connection"`
	PoolSize       int     `json:"db_pool_size"`
	// Measured is the most of each kind of work in any run of the fit, on that many Cores.
	Measured Work `json:"measured"`
	Cores    int  `json:"cores"`
}

// CoresUsed is the CPU that the relay and its database are seen to use for that work.
func (c *Costs) CoresUsed(w Work) float64 {
	busy, cores := c.Relay.Cores(w)+c.Database.Cores(w), float64(max(c.Cores, 1))
	return max(busy, cores*math.Pow(busy/cores, c.Curve))
}

// ProcessCosts is what work costs one process that is fully busy.
type ProcessCosts struct {
	// Connection is the cores that one open connection takes. The other four are the CPU seconds for one such event.
	Connection float64 `json:"connection_cores"`
	Beat       float64 `json:"beat_seconds"`
	Delivery   float64 `json:"delivery_seconds"`
	Envelope   float64 `json:"envelope_seconds"`
	Handshake  float64 `json:"handshake_seconds"`

	BaseMemory       float64 `json:"base_bytes"`
	ConnectionMemory float64 `json:"connection_bytes"`
}

// Cores is the CPU that the work takes.
func (c ProcessCosts) Cores(w Work) float64 {
	return c.Connection*w.Connections + c.Beat*w.Beats + c.Delivery*w.Deliveries + c.Envelope*w.Envelopes
}

// Memory is the resident bytes that the work takes while every reader keeps up.
func (c ProcessCosts) Memory(w Work) float64 { return c.BaseMemory + c.ConnectionMemory*w.Connections }

// OpenCapacity reads a capacity search's folder.
func OpenCapacity(dir string) (*Capacity, error) {
	var c Capacity
	if err := ReadJSON(filepath.Join(dir, CapacityFile), &c); err != nil {
		return nil, err
	}
	return &c, nil
}

// Cores is the CPU that the relay and its database used, or 0 if they were not watched.
func (t Trial) Cores() (cores float64) {
	for _, u := range []*Usage{t.Relay, t.Database} {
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
