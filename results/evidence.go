package results

import (
	"cmp"
	"maps"
	"slices"
)

// MaxWitnesses is how many violations of one check are kept in full, beside one for each cell. All are counted.
const MaxWitnesses = 5

// Witness shows one violation. Times are seconds from the start of the load.
type Witness struct {
	What   string  `json:"what"`
	Device string  `json:"device,omitempty"`
	Group  string  `json:"group,omitempty"`
	At     float64 `json:"at_s"`
	Frames []Step  `json:"frames,omitempty"`
	// Part is set if it was seen in another part of the command, on whose clock its times then are.
	Part string `json:"part,omitempty"`
	// Cell is the short name of what the run did on purpose to bring this about, such as filling the device's queue. Only a violation that has one can be allowed.
	Cell string `json:"cell,omitempty"`
	// Provoked says that it has a cell. Slow says that the frame may only have been late.
	Provoked bool `json:"provoked,omitempty"`
	Slow     bool `json:"slow,omitempty"`
	// Busy says that the relay had refused the frame, as being too busy.
	Busy bool `json:"busy,omitempty"`
	// Tolerated says that one such frame fails nothing, and that only their share can.
	Tolerated bool `json:"tolerated,omitempty"`
}

func (w Witness) mildness() int {
	switch {
	case w.Tolerated:
		return 3
	case w.Provoked:
		return 2
	case w.Slow:
		return 1
	}
	return 0
}

// Step is one frame, or one thing that a device did, on the way to a violation.
type Step struct {
	At     float64 `json:"at_s"`
	Device string  `json:"device"`
	What   string  `json:"what"`
}

// Evidence is what was seen for one check, before any verdict.
type Evidence struct {
	// Seen counts the occasions on which the check was put to the test, by kind.
	Seen       map[string]int64 `json:"seen,omitempty"`
	Violations int64            `json:"violations,omitempty"`
	Witnesses  []Witness        `json:"witnesses,omitempty"`
	// Provoked and Slow count the violations whose witnesses are so marked.
	Provoked int64 `json:"provoked,omitempty"`
	Slow     int64 `json:"slow,omitempty"`
	// Cells counts the provoked violations by the cell of each.
	Cells map[string]int64 `json:"cells,omitempty"`
	// SlowAt counts the frames that were slow, by the second of the load in which they were due.
	SlowAt map[int]int64 `json:"slow_at,omitempty"`
	// Doubts are occasions that began and could not be decided. They keep a check from passing.
	Doubts []string `json:"doubts,omitempty"`
	// Notes are findings that decide nothing, such as why a probe proved nothing.
	Notes []string `json:"notes,omitempty"`
}

// Add counts other evidence in, keeping the earliest of the gravest witnesses.
func (e *Evidence) Add(o Evidence) {
	addAll(&e.Seen, o.Seen)
	addAll(&e.SlowAt, o.SlowAt)
	addAll(&e.Cells, o.Cells)
	e.Violations, e.Provoked, e.Slow = e.Violations+o.Violations, e.Provoked+o.Provoked, e.Slow+o.Slow
	e.Doubts, e.Notes = union(e.Doubts, o.Doubts), union(e.Notes, o.Notes)
	if len(o.Witnesses) == 0 {
		return
	}
	e.Witnesses = append(e.Witnesses, o.Witnesses...)
	slices.SortStableFunc(e.Witnesses, func(a, b Witness) int { return cmp.Or(a.mildness()-b.mildness(), cmp.Compare(a.At, b.At)) })
	// Each cell keeps a witness, so that a new fault is never hidden behind known ones.
	var kept []Witness
	for _, w := range e.Witnesses {
		sameCell := func(other Witness) bool { return other.Cell == w.Cell }
		if (w.Cell == "" && len(kept) < MaxWitnesses) || (w.Cell != "" && !slices.ContainsFunc(kept, sameCell)) {
			kept = append(kept, w)
		}
	}
	e.Witnesses = kept
}

func union[T comparable](a, b []T) []T {
	for _, s := range b {
		if len(a) < 2*MaxWitnesses && !slices.Contains(a, s) {
			a = append(a, s)
		}
	}
	return a
}

// Measurements are all that verdicts are drawn from. Those of separate workspaces add up.
type Measurements struct {
	Counters   map[Counter]int64      `json:"counters"`
	Histograms map[Measure]Histogram  `json:"histograms"`
	Evidence   map[CheckName]Evidence `json:"evidence"`
	Ledger     Ledger                 `json:"ledger,omitempty"`
	// BusyHost is, for each second of the load in which other work crowded the generator's machine, the cores that it took.
	BusyHost map[int]float64 `json:"busy_host,omitempty"`
	// Doubts are reasons not to trust the run as a whole.
	Doubts []Reason `json:"why,omitempty"`
	// Excused counts the losses that were not held against the relay, by reason.
	Excused map[Excuse]int64 `json:"excused,omitempty"`
	// Oddities counts what broke no promise and is still worth hearing of, by the words that describe it.
	Oddities map[string]int64 `json:"oddities,omitempty"`
	// Refusals counts the ERROR frames that no fault or setting led the devices to expect, by class, code and limit.
	Refusals map[Refusal]int64 `json:"refusals,omitempty"`
	// Signs are what devices saw that points to a cause.
	Signs Signs `json:"signs,omitempty"`
	// Downtimes are what devices saw of each restart of the relay, by the index of its event.
	Downtimes map[int]Downtime `json:"downtimes,omitempty"`
	// Copies are the backups and restores that have begun on sockets, by the index of their event.
	Copies map[int]Copying `json:"copies,omitempty"`
	// Lists are the manifests that were accepted.
	Lists Lists `json:"manifests,omitzero"`
	// Cells are the outcomes of the probes that stalled.
	Cells []Cell `json:"cells,omitempty"`
	// RefusalCells are the outcomes of the table of refusals.
	RefusalCells []RefusalCell `json:"refusal_cells,omitempty"`
	// Aborted is the figure whose threshold stopped the run, if one did.
	Aborted string `json:"aborted,omitempty"`
	// HaltedAt is when the load was stopped before its end, in seconds from its start.
	HaltedAt *float64 `json:"halted_at_s,omitempty"`
}

// Add counts other measurements in.
func (m *Measurements) Add(o Measurements) {
	addAll(&m.Counters, o.Counters)
	m.Ledger.Add(o.Ledger)
	addAll(&m.BusyHost, o.BusyHost)
	addAll(&m.Excused, o.Excused)
	addAll(&m.Oddities, o.Oddities)
	addAll(&m.Refusals, o.Refusals)
	m.Signs.Add(o.Signs)
	m.Lists.Add(o.Lists)
	mergeAll(&m.Histograms, o.Histograms)
	if m.Evidence == nil {
		m.Evidence = map[CheckName]Evidence{}
	}
	for name, e := range o.Evidence {
		sum := m.Evidence[name]
		sum.Add(e)
		m.Evidence[name] = sum
	}
	if m.Downtimes == nil && len(o.Downtimes) > 0 {
		m.Downtimes = map[int]Downtime{}
	}
	for event, d := range o.Downtimes {
		sum := m.Downtimes[event]
		sum.Add(d)
		m.Downtimes[event] = sum
	}
	if m.Copies == nil && len(o.Copies) > 0 {
		m.Copies = map[int]Copying{}
	}
	maps.Copy(m.Copies, o.Copies)
	if o.HaltedAt != nil {
		m.HaltedAt = new(max(*cmp.Or(m.HaltedAt, o.HaltedAt), *o.HaltedAt))
	}
	m.Cells = append(m.Cells, o.Cells...)
	m.RefusalCells = append(m.RefusalCells, o.RefusalCells...)
	m.Doubts, m.Aborted = union(m.Doubts, o.Doubts), cmp.Or(m.Aborted, o.Aborted)
}
