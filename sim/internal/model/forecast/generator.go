package forecast

import (
	"fmt"
	"math"
	"runtime"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/model/cost"
	"wealdsim/sim/internal/model/demand"
)

// What the generator's work costs at a Slowness of 1, in seconds of CPU.
const (
	// readCost is for one read of a socket, however many frames it brings. Each of those adds frameCost, and over TLS recordCost too.
	readCost, frameCost, recordCost = 4e-6, 0.15e-6, 0.7e-6
	// These are for each byte that it reads, and for each that it seals, hashes and writes.
	readByteCost, writeByteCost = 0.6e-9, 3e-9

	// mostReads is how often a busy generator reads one socket in a second. Frames that come faster share a read.
	mostReads = 16
	// idleCores is what a generator takes under any load, for its timers and for watching the relay.
	idleCores = 0.025
	// deviceMemory is for one device over TLS, in bytes.
	deviceMemory = 20 << 10
	// coresALoop is the load, in cores, that justifies another event loop. More loops cost more in all, since each wakes for fewer frames at a time.
	coresALoop = 0.25
)

func generatorCores(secure bool) func(demand.Stretch) float64 {
	each := frameCost
	if secure {
		each += recordCost
	}
	return func(s demand.Stretch) float64 {
		received := cost.Weigh(s.Work, func(p *results.Part) float64 { return p.Frames })
		making := cost.Weigh(s.Work, func(p *results.Part) float64 { return p.Making })
		reads := min(received, mostReads*s.Connections)
		return readCost*reads + each*received + making + readByteCost*s.WireOut + writeByteCost*s.WireIn
	}
}

func peakCores(p *plan.Plan, workspaces []plan.Workspace, secure bool) (demand.Stretch, float64) {
	cores := generatorCores(secure)
	peak := In(p.Scenario, demand.Among(workspaces)...).Peak(cores)
	return peak, cores(peak)
}

// Loops is how many event loops one process should share those workspaces among.
func Loops(p *plan.Plan, workspaces []plan.Workspace) int {
	_, cores := peakCores(p, workspaces, false)
	devices := 0
	for _, w := range workspaces {
		devices += w.Size
	}
	// The forecast is for whole workspaces, and these may be shards.
	cores *= float64(plan.Connections(workspaces)) / float64(max(devices, 1))
	return max(1, min(int(math.Ceil(cores/coresALoop)), runtime.GOMAXPROCS(0)))
}

// frames is 1 for a part of the work that has the generator read or make a frame, and 0 for any other.
func frames(p *results.Part) float64 {
	if p.Frames+p.Making > 0 {
		return 1
	}
	return 0
}

// Generator describes the machines that are to make a load.
type Generator struct {
	Machine results.Machine
	// Machines counts this one and the remote workers, each of which is taken to be like it.
	Machines int
	Slowness float64
	Secure   bool
}

// Shortfall returns a warning that the generator cannot make that load, with the number of workers that could. It is empty if it can.
func (g Generator) Shortfall(p *plan.Plan, workspaces []plan.Workspace) string {
	peak, cores := peakCores(p, workspaces, g.Secure)
	cores = (idleCores + cores) * g.Slowness
	memory, have := float64(plan.Connections(workspaces))*deviceMemory, g.Machine.Usable()
	needed := int(math.Ceil(max(cores/have, memory/float64(max(g.Machine.Memory, 1)))))
	if needed <= g.Machines {
		return ""
	}
	text := fmt.Sprintf("The generator will probably fall behind. At its peak this load is %s frames and %s a second, "+
		"which take about %.1f cores and %s to make and check, and this machine allows %s cores and %s. ",
		words.Count(int(cost.Weigh(peak.Work, frames))), words.Bytes(peak.WireIn+peak.WireOut),
		cores, words.Bytes(memory), words.Number(have), words.Bytes(g.Machine.Memory))
	return text + fmt.Sprintf("It needs %d workers on machines like this one; see --remote-workers.", needed)
}
