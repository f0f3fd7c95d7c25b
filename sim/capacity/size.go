package capacity

import (
	"cmp"
	"math"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/demand"
	"wealdsim/sim/internal/diagnose"
	"wealdsim/sim/internal/forecast"
)

const (
	// An envelope's row and index entries, from a tightly packed table to one with room to spare.
	rowLeast, rowMost = 300, 500

	// The relay's queue for one reader, and the kernel's memory for a socket that has stalled and for one that is idle.
	queueFrames, queueBytes = 256, 8 << 20
	stalledSocket           = 4 << 20
	idleSocket              = 4 << 10
	// leastSpread is how wide a range is at least, however well the runs fitted.
	leastSpread = 0.1
)

// span is an estimate.
type span struct{ Low, High float64 }

func within(v, spread float64) span { return span{v / (1 + spread), v * (1 + spread)} }

// sheet is a sizing of one fleet.
type sheet struct {
	devices           int
	stalled, headroom scenarios.Share
	// Work is that of a second with no event on, and Peak that of the scenario's busiest.
	Work, Peak results.Work
	// CoresUsed and Memory are those of the relay, its database and its proxy together. Cores is enough for the peak, and leaves the headroom free.
	CoresUsed, CoresWithoutPresence, CoresAtPeak span
	Cores                                        int
	Memory                                       span
	// StalledMemory is with the fleet's stalled share, and WorstMemory with every reader stalled.
	StalledMemory, WorstMemory float64
	BytesIn, BytesOut          float64 // each second
	DailyStorage               span
	StormSeconds               span
	// Extrapolated says that the work is more than any that was measured.
	Extrapolated bool

	from     *results.Capacity
	costs    *results.Costs
	scenario *scenarios.Scenario
	// workspaces is how many there are, and largest the devices in the largest.
	workspaces, largest int
	// need is Cores before it is rounded up, and meanCores what a run of the scenario should measure.
	need, meanCores float64
	// returning is how many devices the scenario's events bring back.
	returning float64
	// writes is what the largest workspace stores each second, at its peak.
	writes float64
}

// sizer sizes fleets from one search.
type sizer struct {
	from              *results.Capacity
	costs             *results.Costs
	stalled, headroom scenarios.Share
}

func (z sizer) sheet(sc scenarios.Scenario) *sheet {
	c, fleet := z.costs, describe(sc)
	load, w := fleet.all, fleet.all.Steady.Work
	s := &sheet{
		devices: int(sc.Population.Devices), stalled: z.stalled, headroom: z.headroom,
		Work: w, Peak: load.Peak(func(s demand.Stretch) float64 { return c.Busy(s.Work) }).Work,
		BytesIn: load.Steady.BytesIn, BytesOut: load.Steady.BytesOut,
		from: z.from, costs: c, scenario: &sc, workspaces: fleet.workspaces, largest: fleet.largest,
	}
	s.Extrapolated = s.Peak.Beyond(c.Measured)
	spread, memorySpread := max(c.Spread, leastSpread), max(cmp.Or(c.MemorySpread, c.Spread), leastSpread)
	if s.Extrapolated {
		spread *= 2
	}
	if w.Connections > c.Measured.Connections {
		memorySpread *= 2
	}
	around := func(v float64) span { return within(v, spread) }
	s.CoresUsed, s.CoresAtPeak = around(c.CoresUsed(w)), around(c.CoresUsed(s.Peak))
	s.CoresWithoutPresence = around(c.CoresUsed(describe(withoutPresence(sc)).all.Steady.Work))
	s.need = around(c.Busy(s.Peak)).High / min(cmp.Or(c.Usable, diagnose.Full), 1) / (1 - float64(z.headroom))
	s.Cores, s.meanCores = int(math.Ceil(s.need)), meanCores(c, load)
	s.writes = fleet.inLargest.Peak(demand.Stretch.Writes).Writes()

	// A proxy makes three sockets of one, and doubles the buffers in front of a stalled reader.
	idle, buffers, size := float64(idleSocket), float64(stalledSocket), float64(sc.Writers.Size)
	if c.Proxy != (results.ProcessCosts{}) {
		idle, buffers = 3*idle, 2*buffers
	}
	s.returning = min(load.Returns.Handshakes, w.Connections)
	typical := s.typicalMemory()
	s.Memory = within(float64(typical.Relay+typical.Database+typical.Proxy)+idle*w.Connections, memorySpread)
	stalled := buffers + min(queueBytes, queueFrames*(max(size, 4096)+256))
	s.StalledMemory = s.Memory.High + stalled*math.Ceil(float64(z.stalled)*w.Connections)
	s.WorstMemory = s.Memory.High + (buffers+queueBytes)*w.Connections

	stored := func(row float64) float64 {
		return 86400 * (load.Steady.BytesStored + load.Steady.Writes()*row)
	}
	s.DailyStorage = span{stored(rowLeast), stored(rowMost)}

	// Disconnects take their turn at one lock. Connecting then shares whatever CPU the returning traffic leaves.
	leaving, connecting := c.DisconnectWalk*w.Connections*w.Connections/2, c.Busy(load.Storm)
	quickest, slowest := connecting/float64(s.Cores), leaving+connecting/(float64(s.Cores)-c.Busy(w)/2)
	s.StormSeconds = span{quickest / (1 + spread), slowest * (1 + spread)}
	return s
}

// meanCores is the CPU over the whole of a scenario. Devices that return together keep the relay busy, so the curve does not apply to them.
func meanCores(c *results.Costs, load forecast.Load) float64 {
	cpu, seconds := c.Busy(load.Returns), 0.0
	for _, s := range load.Stretches {
		cpu, seconds = cpu+s.Seconds*c.CoresUsed(s.Work), seconds+s.Seconds
	}
	return cpu / seconds
}

// provide is the memory that the machine should have.
func (s *sheet) provide() float64 { return s.StalledMemory / (1 - float64(s.headroom)) }

// arrivals is how many frames of any kind reach a reader in a second with no event on.
func (s *sheet) arrivals() float64 {
	return s.Work.Weigh(func(p *results.Part) float64 { return min(p.Frames, 1) })
}
