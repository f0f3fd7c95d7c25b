package size

import (
	"cmp"
	"math"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/cost"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/machine"
	"wealdsim/sim/internal/protocol/wire"
)

// This file works out the memory, the disk and the month's transfer, all in bytes.

const (
	// An envelope's row and index entries, from a tightly packed table to one whose bodies are stored out of line.
	rowLeast, rowMost = 300, 1100
	// systemDisk is for Linux, Docker and the four images, and logDisk is what PostgreSQL lets its write-ahead log grow to.
	systemDisk, logDisk = 6e9, 1 << 30

	// The relay's queue for one reader, and the kernel's memory for a socket that has stalled and for one that is idle.
	queueBytes, stalledSocket, idleSocket = 8 << 20, 4 << 20, 4 << 10
	// systemMemory is for Linux and Docker, and poolMemory for each database connection beyond the relay's default.
	systemMemory, poolMemory = 300 << 20, 8 << 20
	// leastSpread is the least that is added to the memory for the fit's being wrong.
	leastSpread = 0.1
)

// workingMonth is the seconds of a month for which devices are online.
var workingMonth = scenarios.Month.D().Seconds() * scenarios.OnlineShare

// pool is the database connections for a relay with so many cores.
func pool(cores int) int { return max(machine.DefaultPool, 2*cores) }

// poolSize is pool, or as many more as keep the pool from being what a rate or a restart waits for.
func (f *form) poolSize(cores float64) int {
	need := f.restart.pool/f.restart.worked(cores) + f.restart.beside.pool
	for _, r := range f.rates {
		need = max(need, r.pool/(1-float64(f.Headroom)))
	}
	return max(pool(int(math.Ceil(cores))), int(math.Ceil(mostPool*min(need, 1))))
}

// resident is the memory of each process of the stack.
func (f *form) resident(of results.Footprint) (each [results.Processes]float64, all float64) {
	for i, p := range f.costs.Processes() {
		each[i] = cost.Memory(p, of)
		all += each[i]
	}
	return each, all
}

// ordinary is the footprint of a relay that has been up for a month, at a moment when no device is connecting.
func (f *form) ordinary() results.Footprint {
	of := f.load.Footprint(workingMonth)
	of.Returning, of.Rows = 0, 0
	return of
}

// ownMemory is what the machine that the relay runs on needs. With the database elsewhere, as on a hosted plan, that holds the relay alone.
func (f *form) ownMemory(cores int) float64 {
	if f.scenario.Machine.DatabaseRTT == 0 {
		return f.memory(cores)
	}
	alone, costs := *f, *f.costs
	costs.Database, costs.Proxy, costs.Storage, alone.costs = results.ProcessCosts{}, results.ProcessCosts{}, results.ProcessCosts{}, &costs
	return alone.memory(1) - systemMemory
}

// memory is what to provide for the whole stack on so many cores: enough for a restart, during which some readers have stalled.
func (f *form) memory(cores int) float64 {
	storm := f.ordinary()
	storm.Returning, storm.Rows = storm.Connections, storm.Connections*f.load.LongestLog
	_, stack := f.resident(storm)
	idle, stalled := float64(idleSocket), float64(stalledSocket)
	if f.costs.Proxy != (results.ProcessCosts{}) {
		idle, stalled = 3*idle, 2*stalled // a proxy makes three sockets of one, and doubles the buffers in front of a reader
	}
	stalled += min(queueBytes, wire.QueueFrames*(max(float64(f.scenario.Writers.Size), 4096)+256))
	stack *= 1 + max(cmp.Or(f.costs.MemorySpread, f.costs.Spread), leastSpread)
	stack += idle*storm.Connections + stalled*math.Ceil(float64(f.Stalled)*storm.Connections) + poolMemory*float64(pool(cores)-machine.DefaultPool)
	return systemMemory + stack/(1-float64(f.Headroom))
}

// database is the least and the most that the database's tables take on disk.
func (f *form) database() [2]float64 {
	bytes := f.load.Bytes + f.snapshots() + f.manifestBytes()
	return [2]float64{bytes + rowLeast*f.load.Rows, bytes + rowMost*f.load.Rows}
}

// files is the size of all the files that were ever shared. A retention policy frees none, since a group's manifest goes on claiming them.
func (f *form) files() float64 {
	return f.load.Steady.FilesStored * f.scenario.Aged().D().Seconds() * scenarios.OnlineShare
}

func (f *form) disk() float64 {
	return systemDisk + (logDisk+f.database()[1]+f.dump()+f.files())/(1-float64(f.Headroom))
}

// transfer is what goes in and out in a month of working days, on each of which everyone connects once.
func (f *form) transfer() float64 {
	var month demand.Stretch
	month.Add(f.load.Steady, workingMonth)
	if month.Add(f.load.Storm, workingMonth/scenarios.Workday.D().Seconds()); f.sleepless {
		month.Add(f.load.Unattended, scenarios.Month.D().Seconds()-workingMonth)
	}
	return month.WireIn + month.WireOut
}
