// Package results is the stored form of a run: its types, its folder and its exports.
package results

import (
	"cmp"
	"encoding/json"
	"time"
)

// Format is the version of the result folder that this release writes.
const Format = 1

// Verdict is the outcome of a check, a threshold or a run.
type Verdict string

// The verdicts. A run is never NotExercised.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
	NotExercised Verdict = "not-exercised"
)

// The engines.
const (
	SocketEngine  = "socket"
	VirtualEngine = "virtual"
)

// Result is one run.
type Result struct {
	Summary      Summary
	Measurements Measurements
	Series       Series
	// Scenario is the YAML that was run, with every default and override filled in.
	Scenario []byte
}

// Summary is the content of summary.json.
type Summary struct {
	Format      int     `json:"format"`
	Scenario    string  `json:"scenario"`
	Description string  `json:"description,omitempty"`
	Seed        uint64  `json:"seed"`
	Engine      string  `json:"engine"`
	Verdict     Verdict `json:"verdict"`
	// Failure is set if the verdict is Fail. Results from early releases have none.
	Failure Failure `json:"failure,omitempty"`
	// Margins say how close the run came to each of its limits. Results from early releases have none.
	Margins Margins `json:"margins,omitempty"`
	// Partial marks a run that did not reach its end.
	Partial bool `json:"partial"`
	// NotMade marks a run whose load never began. Its folder may be used again.
	NotMade bool `json:"not_made,omitempty"`
	// Diagnosis is set if the run did not pass.
	Diagnosis *Diagnosis `json:"diagnosis,omitempty"`
	// Why says why the verdict is not a pass, and Reasons are its words alone. SetReasons sets both.
	Reasons []string `json:"reasons,omitempty"`
	Why     []Reason `json:"why,omitempty"`
	// Notes are worth knowing and decide nothing.
	Notes []string `json:"notes,omitempty"`
	// Remarks are what the relay did that is odd but allowed.
	Remarks []string `json:"remarks,omitempty"`
	// Excused counts the losses that were not held against the relay, by reason.
	Excused map[Excuse]int64 `json:"excused"`

	// Offered is the share of the sends that were due which were made. Results from early releases have none.
	Offered *float64 `json:"offered_share,omitempty"`

	// RelayClock is the time on a running relay's own clock at which a shard began to connect. Shards have no other clock in common.
	RelayClock time.Time `json:"relay_clock,omitzero"`

	Started  time.Time `json:"started"`
	Duration float64   `json:"duration_s"`
	Devices  int       `json:"devices"`
	Target   string    `json:"target"`
	Machine  Machine   `json:"machine"`
	Version  string    `json:"wealdsim_version"`
	// Setup is what else tells one target from another: its addresses, or its build and settings. It holds no secret.
	Setup map[string]string `json:"setup,omitempty"`

	// Ledger is what the relay owed, and how those debts ended. Results from early releases have none.
	Ledger Ledger `json:"ledger,omitempty"`

	Checks   []Check   `json:"checks"`
	Promises []Promise `json:"promises,omitempty"`
	// Parts are the runs that the result was put together from, if there were several.
	Parts []CommandPart `json:"parts,omitempty"`
	// RefusalCells are the outcomes of the table of refusals, by name.
	RefusalCells []RefusalCell `json:"refusal_cells,omitempty"`
	// Cells are the outcomes of the probes that stalled.
	Cells      []Cell              `json:"cells,omitempty"`
	Thresholds []Threshold         `json:"thresholds,omitempty"`
	Counters   map[Counter]int64   `json:"counters"`
	Latency    map[Measure]Latency `json:"latency"`
	Roster     Roster              `json:"roster"`
	Events     []Event             `json:"events,omitempty"`
	// Restarts are what devices saw of the events that end every connection. Upgrade is set if one of them swapped the relay's release.
	Restarts []Restart `json:"restarts,omitempty"`
	Upgrade  *Upgrade  `json:"upgrade,omitempty"`
	// Backups and Restores are those that began.
	Backups  []Backup  `json:"backups,omitempty"`
	Restores []Restore `json:"restores,omitempty"`
	// Compaction is set if a compact event came to anything.
	Compaction *Compaction `json:"compaction,omitempty"`

	// Files is set if any was uploaded.
	Files *FileUpkeep `json:"files,omitempty"`

	// Generator is all zero if it was not measured, as in a virtual run.
	Generator Usage `json:"generator"`
	// Relay, Database and Proxy are nil if they were not watched, or if the watching had a gap.
	Relay    *Usage `json:"relay"`
	Database *Usage `json:"database"`
	Proxy    *Usage `json:"proxy"`
	// Storage is nil unless the run started an S3 store.
	Storage *Usage `json:"storage,omitempty"`

	// Scaled is set if the run was slowed.
	Scaled *Scaled `json:"at_full_speed,omitempty"`

	// Pair is set if the run was made at the same time as another, which has the same one.
	Pair string `json:"pair,omitempty"`
	// Shard is set if the run is one part of a whole.
	Shard *Shard `json:"shard,omitempty"`
	// Extrapolated says that a modelled run went beyond the loads or the cores that its calibration measured.
	Extrapolated bool `json:"extrapolated,omitempty"`
	// Digest is a hash of a virtual run's whole history.
	Digest string `json:"digest,omitempty"`
}

// Shard is part Part of Of, counted from 1.
type Shard struct {
	Part int `json:"part"`
	Of   int `json:"of"`
}

// Usages has one for each process of the Stack, which is nil if that was not watched.
func (s Summary) Usages() [Processes]*Usage {
	return [...]*Usage{s.Relay, s.Database, s.Proxy, s.Storage}
}

// Modelled reports whether the figures come from a model rather than from measurement.
func (s Summary) Modelled() bool { return s.Engine == VirtualEngine }

// Check is the verdict on one check.
type Check struct {
	Name    CheckName `json:"name"`
	Verdict Verdict   `json:"verdict"`
	// Rule is what the check holds a relay to, and Detail what this run saw of it.
	Rule     string `json:"rule"`
	Detail   string `json:"detail"`
	Required bool   `json:"required"`
	// Allowed marks a check whose failure the run was told to carry.
	Allowed bool `json:"allowed_to_fail,omitempty"`
	// Provoked marks a failure that lies wholly in cells, which are things that the run did on purpose.
	// Only that can be allowed, and Faults then names it as allowances do.
	Provoked bool        `json:"provoked,omitempty"`
	Faults   []CheckName `json:"faults,omitempty"`
	// Strict marks a rule that goes beyond the published promises.
	Strict     bool      `json:"stricter_than_published,omitempty"`
	Violations int64     `json:"violations,omitempty"`
	Witnesses  []Witness `json:"witnesses,omitempty"`
}

// Promise is one line of a conformance table: a published promise, or part of one, and how it was probed.
type Promise struct {
	Name string `json:"name"`
	Says string `json:"says"`
	// Check is empty for a probe that is not one of the checks.
	Check    CheckName `json:"check,omitempty"`
	Verdict  Verdict   `json:"verdict"`
	Evidence string    `json:"evidence"`
}

// Threshold is the verdict on one of the scenario's limits.
type Threshold struct {
	Figure  string  `json:"figure"`
	Limit   string  `json:"limit"`
	Value   string  `json:"value"`
	Verdict Verdict `json:"verdict"`
}

// Event is one entry of the timeline as it ran, in seconds from the start of the load.
type Event struct {
	Kind string `json:"kind"`
	// Name is what the scenario calls it, if anything. Label is that name, or else says what it does.
	Name  string  `json:"name,omitempty"`
	Label string  `json:"label"`
	Start float64 `json:"start_s"`
	End   float64 `json:"end_s"`
	// Fault marks an event that breaks something, and so has a recovery.
	Fault bool `json:"fault,omitempty"`
	// NotReached marks an event before whose start the run stopped. It has none of the figures below.
	NotReached bool `json:"not_reached,omitempty"`
	// Reconnected and RosterFull are seconds from End until devices were back and
	// caught up, and until rosters were whole. They are absent if that never came.
	Reconnected *float64 `json:"reconnected_after_s,omitempty"`
	RosterFull  *float64 `json:"roster_full_after_s,omitempty"`
	// Toll is set for a fault, once the run has ended.
	Toll *Toll `json:"toll,omitempty"`
	// Window is set for an event that has a name, or whose kind has figures of its own.
	Window *Window `json:"window,omitempty"`
}

// MarkUnreached takes the figures from each event that a run which stopped early never began.
func (r *Result) MarkUnreached() {
	stopped := 0.0
	if n := len(r.Series.Points); n > 0 {
		stopped = float64(r.Series.Points[n-1].Second + r.Series.Step)
	}
	if at := r.Measurements.HaltedAt; at != nil {
		stopped = min(stopped, *at)
	} else if !r.Summary.Partial {
		return
	}
	for i, e := range r.Summary.Events {
		if e.Start >= stopped {
			r.Summary.Events[i] = Event{Kind: e.Kind, Name: e.Name, Label: e.Label, Start: e.Start, End: e.End, Fault: e.Fault, NotReached: true}
		}
	}
}

// Roster is what people would have seen.
type Roster struct {
	// ShownGone is the share of time that a connected colleague was shown as gone.
	ShownGone *float64 `json:"shown_gone_share"`
	// Linger is how long a departed colleague was still shown.
	Linger Latency `json:"linger"`
}

// Usage is what a process cost. CPU is that of the measured time, after devices had connected.
// A figure that is zero was not measured, and is stored as null.
type Usage struct {
	CPUSeconds float64 `json:"cpu_seconds"`
	PeakRSS    int64   `json:"peak_rss_bytes"`
	// ConnectCPUSeconds is what connecting the devices cost, and IdleRSS the memory before that.
	ConnectCPUSeconds float64 `json:"connect_cpu_seconds"`
	IdleRSS           int64   `json:"idle_rss_bytes"`
	// Cores is how many a modelled relay had.
	Cores int `json:"cores,omitempty"`
	Scope
}

// Scope says what a Usage covers, and what that was allowed. It is zero for a process that the run started.
type Scope struct {
	// Covers names the processes, the cgroup or the queries that the figures are of.
	Covers string `json:"covers,omitempty"`
	// Remote says that the figures came from Prometheus, so that the generator's machine says nothing of their limits.
	Remote bool `json:"remote,omitempty"`
	// CPULimit, in cores, and MemoryLimit are the limits that it does not share with the generator. Each is 0 if none is known.
	CPULimit    float64 `json:"cpu_limit,omitempty"`
	MemoryLimit int64   `json:"memory_limit_bytes,omitempty"`
	// ThrottledSeconds is how much of the load fell in periods in which its cgroup used up its quota of CPU.
	ThrottledSeconds float64 `json:"throttled_seconds,omitempty"`
}

// The gauges that give a Scope its limits, if they are asked of Prometheus.
const (
	RelayCPULimit    Gauge = "relay_cpu_limit"
	RelayMemoryLimit Gauge = "relay_memory_limit"
	DatabaseCPULimit Gauge = "database_cpu_limit"
)

// MarshalJSON writes null for each figure that was not measured.
func (u Usage) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		CPUSeconds        *float64 `json:"cpu_seconds"`
		PeakRSS           *int64   `json:"peak_rss_bytes"`
		ConnectCPUSeconds *float64 `json:"connect_cpu_seconds"`
		IdleRSS           *int64   `json:"idle_rss_bytes"`
		Cores             int      `json:"cores,omitempty"`
		Scope
	}{nullIfZero(u.CPUSeconds), nullIfZero(u.PeakRSS), nullIfZero(u.ConnectCPUSeconds), nullIfZero(u.IdleRSS), u.Cores, u.Scope})
}

func nullIfZero[N int64 | float64](n N) *N {
	if n == 0 {
		return nil
	}
	return &n
}

// Add counts in another process that ran at the same time.
func (u *Usage) Add(o Usage) {
	u.CPUSeconds, u.ConnectCPUSeconds = u.CPUSeconds+o.CPUSeconds, u.ConnectCPUSeconds+o.ConnectCPUSeconds
	u.PeakRSS, u.IdleRSS = u.PeakRSS+o.PeakRSS, u.IdleRSS+o.IdleRSS
}

// Machine is where the generator ran.
type Machine struct {
	OS  string `json:"os"`
	CPU string `json:"cpu"`
	// Cores and Memory are what a container's limits allow. CPULimit is such a limit on CPU, in cores, if there is one.
	Cores    int     `json:"cores"`
	Memory   int64   `json:"memory_bytes"`
	CPULimit float64 `json:"cpu_limit,omitempty"`
}

// Usable is how many cores' worth of CPU there is.
func (m Machine) Usable() float64 { return cmp.Or(m.CPULimit, float64(m.Cores)) }
