package capacity

import (
	"cmp"
	"math"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/demand"
	"wealdsim/sim/internal/machine"
	"wealdsim/sim/internal/plan"
)

const (
	// An envelope's row and index entries, from a tightly packed table to one whose bodies are stored out of line.
	rowLeast, rowMost = 300, 1100

	// The relay's queue for one reader, and the kernel's memory for a socket that has stalled and for one that is idle.
	queueFrames, queueBytes = 256, 8 << 20
	stalledSocket           = 4 << 20
	idleSocket              = 4 << 10
	// systemMemory is allowed for Linux and Docker.
	systemMemory = 300 << 20
	// leastSpread is how wide a range is at least, however well the runs fitted.
	leastSpread = 0.1

	// mostPool leaves some of PostgreSQL's 100 connections for others.
	mostPool = 64
	// precise is the ratio within which a search for cores or devices ends.
	precise = 1.01
)

// span is an estimate.
type span struct{ Low, High float64 }

func within(v, spread float64) span { return span{v / (1 + spread), v * (1 + spread)} }

// sheet is a sizing of one fleet.
type sheet struct {
	*sizer
	fleet    described
	scenario *scenarios.Scenario
	devices  int
	// Work is that of a second with no event on, and Peak that of the scenario's busiest.
	Work, Peak results.Work
	// Held says that some machine meets the service level. Cores is then the least that does, with the headroom free.
	// Otherwise it is only what the busiest second's work takes. need is Cores before it is rounded up.
	Held  bool
	Cores int
	need  float64
	// Extrapolated says that the work is more than any that was measured.
	Extrapolated bool
}

// sizer sizes fleets from one search.
type sizer struct {
	from              *results.Capacity
	costs             *results.Costs
	stalled, headroom scenarios.Share
}

// machine has the pool that the answer's settings give it.
func (z *sizer) machine(cores float64) machine.Spec {
	return machine.Spec{Costs: z.costs, Cores: cores, Pool: min(max(machine.DefaultPool, 4*int(math.Ceil(cores))), mostPool), Headroom: float64(z.headroom)}
}

// outline is a sheet that has no cores yet.
func (z *sizer) outline(sc scenarios.Scenario) *sheet {
	s := &sheet{sizer: z, fleet: describe(sc), scenario: &sc, devices: int(sc.Population.Devices)}
	s.Work, s.Peak = s.fleet.all.Steady.Work, s.fleet.all.Peak(func(s demand.Stretch) float64 { return z.costs.Busy(s.Work) }).Work
	s.Extrapolated = s.Peak.Beyond(z.costs.Measured)
	return s
}

func (z *sizer) sheet(sc scenarios.Scenario) *sheet {
	s := z.outline(sc)
	forWork := func(w results.Work) float64 { return max(z.machine(1).Takes(w), 0.01) }
	s.need = forWork(s.Peak)
	if s.Held = !s.pastCeiling() && s.holdsOn(z.machine(s.ample())); s.Held {
		s.need = edge(s.ample(), forWork(s.Work), func(cores float64) bool { return s.holdsOn(z.machine(cores)) })
	}
	// The search ends a little above the edge, which must not cost a whole core.
	if s.Cores = int(math.Ceil(s.need)); s.Held && s.Cores > 1 && float64(s.Cores-1)*precise >= s.need && s.holdsOn(z.machine(float64(s.Cores-1))) {
		s.Cores--
	}
	return s
}

// ample is so many cores that more would change nothing.
func (s *sheet) ample() float64 { return max(512, 8*s.machine(1).Takes(s.Peak)) }

func (s *sheet) holdsOn(spec machine.Spec) bool {
	return rehearsal{described: s.fleet, level: levelOf(*s.scenario)}.holds(spec)
}

// edge narrows the range between a figure that holds and one that does not, and returns the nearest that holds.
func edge(good, bad float64, holds func(float64) bool) float64 {
	for max(good/bad, bad/good) > precise {
		if middle := math.Sqrt(good * bad); holds(middle) {
			good = middle
		} else {
			bad = middle
		}
	}
	return good
}

// mostDevices is the largest fleet, of up to so many devices, that holds. It is 0 if not even two do.
func mostDevices(upTo int, holds func(devices int) bool) int {
	switch {
	case holds(upTo):
		return upTo
	case !holds(2):
		return 0
	}
	return int(edge(2, float64(upTo), func(devices float64) bool { return holds(int(devices)) }))
}

// around is a range for some CPU.
func (s *sheet) around(cores float64) span {
	if s.Extrapolated {
		return within(cores, 2*max(s.costs.Spread, leastSpread))
	}
	return within(cores, max(s.costs.Spread, leastSpread))
}

// meanCores is what a run of the scenario should measure.
func (s *sheet) meanCores() float64 {
	c, cpu, seconds := s.costs, 0.0, 0.0
	for _, b := range s.fleet.all.Bursts {
		cpu += c.Busy(b.Work)
	}
	for _, stretch := range s.fleet.all.Stretches {
		cpu, seconds = cpu+stretch.Seconds*c.CoresUsed(stretch.Work), seconds+stretch.Seconds
	}
	return cpu / seconds
}

func (s *sheet) footprint() results.Footprint {
	return s.fleet.all.Footprint(s.scenario.Duration.D().Seconds())
}

// typicalMemory has the resident bytes of each process of the stack.
func (s *sheet) typicalMemory() (bytes [results.Processes]float64) {
	for i, p := range s.costs.Processes() {
		bytes[i] = p.Memory(s.footprint())
	}
	return bytes
}

// sockets is the kernel's memory for a device that is idle, and for one that has stalled.
// A proxy makes three sockets of one, and doubles the buffers in front of a stalled reader.
func (s *sheet) sockets() (idle, stalled float64) {
	if s.costs.Proxy != (results.ProcessCosts{}) {
		return 3 * idleSocket, 2 * stalledSocket
	}
	return idleSocket, stalledSocket
}

func sum(figures [results.Processes]float64) (total float64) {
	for _, f := range figures {
		total += f
	}
	return total
}

// memory is that of the stack and its sockets, while every reader keeps up.
func (s *sheet) memory() span {
	idle, _ := s.sockets()
	spread := max(cmp.Or(s.costs.MemorySpread, s.costs.Spread), leastSpread)
	if s.Work.Connections > s.costs.Measured.Connections {
		spread *= 2
	}
	return within(sum(s.typicalMemory())+idle*s.Work.Connections, spread)
}

// provide is the memory that the machine should have.
func (s *sheet) provide() float64 {
	_, buffers := s.sockets()
	queue := min(queueBytes, queueFrames*(max(float64(s.scenario.Writers.Size), 4096)+256))
	// A relay runs for longer than a scenario, and some day everyone comes back to it at once.
	usual, all, storm := s.footprint(), s.fleet.all.Footprint(scenarios.Month.D().Seconds()), 0.0
	all.Returning, all.Rows = all.Connections, all.Connections*s.fleet.all.LongestLog
	for _, p := range s.costs.Processes() {
		storm += p.Memory(all) - p.Memory(usual)
	}
	return systemMemory + (s.memory().High+storm+(buffers+queue)*math.Ceil(float64(s.stalled)*s.Work.Connections))/(1-float64(s.headroom))
}

// worstMemory is with every reader stalled.
func (s *sheet) worstMemory() float64 {
	_, buffers := s.sockets()
	return systemMemory + s.memory().High + (buffers+queueBytes)*s.Work.Connections
}

// bandwidth is the bytes a second that the stack receives and sends, on average and at the peak of each.
func (s *sheet) bandwidth() (mean, peak [2]float64) {
	load := s.fleet.all
	in, out := func(s demand.Stretch) float64 { return s.WireIn }, func(s demand.Stretch) float64 { return s.WireOut }
	return [2]float64{load.Mean().WireIn, load.Mean().WireOut}, [2]float64{load.Peak(in).WireIn, load.Peak(out).WireOut}
}

// disk is what the database and the storage hold at that age.
func (s *sheet) disk(age scenarios.Duration) (database span, files float64) {
	h := s.fleet.growth(age.D())
	return span{h.Bytes + rowLeast*h.Rows(), h.Bytes + rowMost*h.Rows()}, h.FileBytes
}

// writes is what the largest workspace stores each second, at its peak.
func (s *sheet) writes() float64 { return s.fleet.inLargest.Peak(demand.Stretch.Writes).Writes() }

// storm is the seconds until everyone is back, when all connect at once.
func (s *sheet) storm(cores float64) float64 { return storm(s.fleet, s.machine(cores)).Seconds() }

// arrivals is how many frames of any kind reach a reader in a second with no event on.
func (s *sheet) arrivals() float64 {
	return s.Work.Weigh(func(p *results.Part) float64 { return min(p.Frames, 1) })
}

// aged is the scenario at that age.
func aged(s scenarios.Scenario, age scenarios.Duration) scenarios.Scenario {
	s.Age = &age
	return s
}

// growth says what a fleet has stored at any age.
type growth func(time.Duration) plan.Holdings
