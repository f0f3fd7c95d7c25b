package size

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/calibration"
)

// Answer is a size.
type Answer struct {
	figures
	// fleet is the scenario as it was sized, at the age that was asked for. written is the scenario as `run` would take it.
	fleet   *form
	written scenarios.Scenario
	from    *results.Capacity
	// lacks is what the search did not measure.
	lacks []string
	// proof is nil unless the fleet was run.
	proof *proof
}

// figures is the content of size.json. The terminal, the page and the plots all show these, and work out none of their own.
type figures struct {
	Format   int                `json:"format"`
	Scenario string             `json:"scenario"`
	After    scenarios.Duration `json:"after"`
	sheet
	// For names the rate or the backlog that would be too much for one core fewer.
	For      string      `json:"cores_are_for,omitempty"`
	Recovery float64     `json:"recover_within_seconds"`
	Machines []candidate `json:"machines"`
	Ground   ground      `json:"disk_and_distances"`

	Manifests *manifests `json:"manifests,omitempty"`

	InOne *sheet    `json:"in_one_workspace,omitempty"`
	Grown *sheet    `json:"grown,omitempty"`
	Walls []limit   `json:"walls"`
	Wall  *limit    `json:"first_wall,omitempty"`
	Holds *limit    `json:"machine_holds,omitempty"`
	Lasts *lifetime `json:"machine_lasts,omitempty"`
	Rooms []room    `json:"headroom,omitempty"`

	Compaction  firstCompaction   `json:"first_compaction"`
	Backup      backup            `json:"backup"`
	Unknowns    []unknown         `json:"unknowns"`
	Advice      []advice          `json:"advice"`
	Proof       map[string]proved `json:"proof,omitempty"`
	Settings    map[string]string `json:"settings"`
	Assumptions []string          `json:"assumptions"`
}

// sheet is the machine that one fleet needs, with the figures that lead to it.
type sheet struct {
	Devices    int `json:"devices"`
	Workspaces int `json:"workspaces"`
	rental
	Deliveries    float64          `json:"deliveries_per_second"`
	Writes        float64          `json:"workspace_writes_per_second"`
	CoresInUse    float64          `json:"cores_in_use"`
	CoresAtPeak   float64          `json:"cores_at_peak"`
	TypicalMemory map[string]int64 `json:"typical_memory_bytes"`
	// Each bandwidth is the bytes in and then the bytes out. Database is the least and the most that the tables take.
	Bandwidth     [2]float64 `json:"bytes_per_second"`
	PeakBandwidth [2]float64 `json:"peak_bytes_per_second"`
	Database      [2]float64 `json:"database_disk_bytes"`
	Files         float64    `json:"files_disk_bytes"`
	Extrapolated  bool       `json:"extrapolated"`
}

// candidate is how the fleet would fare on one machine.
type candidate struct {
	offer
	// Named marks the machine to rent, and Yours the one that was asked about.
	Named bool `json:"named,omitempty"`
	Yours bool `json:"yours,omitempty"`
	// Day and Peak are the shares of its cores that are in use, in the working day and at the busiest rate.
	Day  float64 `json:"day_share"`
	Peak float64 `json:"peak_share"`
	// A time is nil if the machine has nothing to spare.
	Restart     *float64 `json:"restart_seconds"`
	RestartWait *float64 `json:"restart_wait_seconds"`
	Backlogs    []timed  `json:"backlogs"`
	Passes      bool     `json:"passes_scenario"`
	lifetime
}

// timed is how long one of the scenario's backlogs takes, and how long a write waits meanwhile.
type timed struct {
	Name    string   `json:"name"`
	Seconds *float64 `json:"seconds"`
	Wait    *float64 `json:"wait_seconds"`
}

// Of works out what to rent for a scenario's population, from the costs that a search fitted.
func Of(from *results.Capacity, s scenarios.Scenario, q Question) (*Answer, error) {
	costs, lacks, err := calibration.Costs(from)
	q.Memory = cmp.Or(q.Memory, s.Machine.Memory)
	if err = cmp.Or(err, q.check(q.settle(s))); err != nil {
		return nil, err
	}
	a := &Answer{written: s, from: from, lacks: lacks}
	a.work(model{Question: q, costs: a.weekCosts(costs)})
	return a, nil
}

// work fills in the figures.
func (a *Answer) work(m model) {
	s := m.settle(a.written)
	f := m.of(s)
	a.fleet, a.figures = f, figures{Format: results.Format, Scenario: s.Name, After: s.Aged(), sheet: f.sheet(), Recovery: f.recovery}
	const farthest = 10 // times the fleet
	a.Walls = f.walls(int(min(max(farthest, m.Grow)*float64(a.Devices), mostDevices)))
	if a.Held && a.Cores > 1 {
		a.For = f.tooMuch(float64(a.Cores - 1))
	}
	if a.Workspaces > 1 {
		a.InOne = new(m.of(inOneWorkspace(s)).sheet())
	}
	if m.Grow > 0 {
		a.Grown = new(m.of(s.WithDevices(int(math.Round(m.Grow * float64(a.Devices))))).sheet())
	}
	if len(a.Walls) > 0 && (!a.Held || (a.Grown != nil && !a.Grown.Held)) {
		a.Wall = &a.Walls[0]
	}
	if m.asked() != (offer{}) {
		a.Holds, a.Lasts = m.holds(s, m.asked()), new(m.lasts(s, a.yours()))
	}
	a.Rooms, a.Compaction = a.rooms(), f.firstCompaction(a.yours().Cores)
	a.Manifests = f.manifests()
	a.Machines, a.Unknowns, a.Advice = a.candidates(), f.unknowns(a.anyProcessor()), f.advise()
	a.Backup = f.backup(a.yours())
	a.Ground, a.Settings, a.Assumptions = f.ground(), f.settings(a.yours().Cores), a.assumptions()
}

// anyProcessor reports whether nothing is known of the processor that will be rented.
func (a *Answer) anyProcessor() bool {
	return a.from.BuiltIn && !a.byWeek() && (a.proof == nil || !a.proof.timed)
}

// yours is the machine that was asked about, with the named one's figures for any part that was not given.
func (a *Answer) yours() offer {
	q := a.fleet.asked()
	return offer{cmp.Or(q.Cores, float64(a.Cores)), cmp.Or(q.Memory, a.Memory), cmp.Or(q.Disk, a.Disk)}
}

func (f *form) sheet() sheet {
	r, day := f.rental(), f.load.Steady
	cores, peak := float64(r.Cores), f.busiest(1e-9).work
	s := sheet{
		Devices: f.devices(), Workspaces: int(f.workspaces), rental: r, Deliveries: day.Deliveries + day.Media, Writes: f.inLargest.Steady.Writes(),
		CoresInUse: f.inUse(day.Work, cores), CoresAtPeak: f.inUse(peak.Work, cores), TypicalMemory: map[string]int64{},
		Bandwidth: [2]float64{day.WireIn, day.WireOut}, Database: f.database(), Files: f.files(),
		Extrapolated: f.costs.Extrapolates(peak.Work) || r.Cores > f.costs.Cores,
	}
	for _, r := range f.rates {
		s.PeakBandwidth = [2]float64{max(s.PeakBandwidth[0], r.work.WireIn), max(s.PeakBandwidth[1], r.work.WireOut)}
	}
	each, _ := f.resident(f.ordinary())
	for i, p := range results.Stack() {
		s.TypicalMemory[p.Name] = int64(each[i])
	}
	return s
}

// plans are the numbers of vCPUs that machines are commonly rented with.
var plans = []float64{1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 192}

// candidates lists the machine to rent, the common sizes on either side of it, and the one that was asked about.
func (a *Answer) candidates() []candidate {
	if !a.Held {
		return []candidate{}
	}
	named := offer{float64(a.Cores), a.Memory, a.Disk}
	offers := []offer{named, a.yours()}
	at, isPlan := slices.BinarySearch(plans, named.Cores)
	for i, cores := range plans {
		if i == at-1 || i == at || (isPlan && i == at+1) {
			offers = append(offers, offer{cores, a.Memory, a.Disk})
		}
	}
	// If the machine that was asked about has as many cores as a neighbour, it replaces that neighbour.
	slices.SortStableFunc(offers, func(x, y offer) int { return cmp.Compare(x.Cores, y.Cores) })
	offers = slices.CompactFunc(offers, func(x, y offer) bool { return x.Cores == y.Cores && (x == y || x.Cores != named.Cores || x == named) })
	var all []candidate
	for _, o := range offers {
		c := a.candidate(o)
		c.Named, c.Yours = o == named, o == a.yours() && a.Lasts != nil
		all = append(all, c)
	}
	return all
}

func (a *Answer) candidate(o offer) candidate {
	f, run := a.fleet, a.fleet.of(a.written.Slowed())
	each, resident := run.resident(run.load.Footprint(run.load.Seconds))
	if resident += systemMemory; f.scenario.Machine.DatabaseRTT > 0 {
		resident = each[0]
	}
	c := candidate{
		offer: o, Day: f.inUse(f.load.Steady.Work, o.Cores) / o.Cores, Peak: f.inUse(f.busiest(1e-9).work.Work, o.Cores) / o.Cores,
		Restart: tenths(f.restart.seconds(o.Cores)), RestartWait: tenths(f.restart.wait(o.Cores)), Backlogs: []timed{},
		Passes: run.passes(o.Cores) && resident <= float64(o.Memory), lifetime: f.lasts(f.scenario, o),
	}
	for _, b := range f.backlogs {
		c.Backlogs = append(c.Backlogs, timed{strings.Trim(b.name, `"`), tenths(b.seconds(o.Cores)), tenths(b.wait(o.Cores))})
	}
	return c
}

// tenths rounds seconds up to a tenth. It is nil for never.
func tenths(seconds float64) *float64 {
	if math.IsInf(seconds, 0) {
		return nil
	}
	return new(math.Ceil(10*seconds) / 10)
}
