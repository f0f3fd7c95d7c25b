package watch

import (
	"errors"
	"math"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/stack"
	"wealdsim/sim/internal/stack/host"
)

// neighbours follows the work on this machine that is not the run's.
type neighbours struct {
	footprint stack.Footprint
	workers   []int
	family    host.Family

	// last is where the stretch that is being measured began, or nil if there is no such reading.
	last *hostReading
	// crowded holds the cores that other work took, for each second of the load in which it got in the run's way.
	crowded map[int]float64
}

// hostReading is the run's own CPU time, read between two readings of the processors. The processors' time is measured from one
// hostReading's after to the next one's before, which lies within the span of our own time.
// So however long a reading is held up, none of our work can pass for other work.
type hostReading struct {
	at            time.Duration
	before, after host.Times
	ours          time.Duration
}

// CountWorkers says that those processes are the generator's, and so no other work. It must come before Start.
func (w *Watcher) CountWorkers(pids []int) { w.neighbours.workers = pids }

// readMachine reads every meter, and adds a gauge for the CPU that other work on this machine took.
func (w *Watcher) readMachine(now time.Duration) map[results.Gauge]float64 {
	n := &w.neighbours
	r := hostReading{at: now}
	var errs [3]error
	r.before, errs[0] = host.ReadTimes(n.footprint.Processors)
	// The meters come first, since going through every process takes long enough to move work from one second to another.
	gauges := w.readMeters(now)
	r.ours, errs[1] = n.family.CPU(slices.Concat(n.workers, n.footprint.Started()))
	r.after, errs[2] = host.ReadTimes(n.footprint.Processors)
	complete := true
	for _, c := range w.costs() {
		// What the user named is not of the family, and is known only by its meter.
		if c.meter.Flag != "" {
			_, read := gauges[c.cpu]
			complete, r.ours = complete && read, r.ours+c.last.CPU
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !complete || errors.Join(errs[:]...) != nil {
		n.last = nil
	} else if other, known := n.add(r, w.load); known {
		gauges[results.HostOtherCPU] = other
	}
	return gauges
}

// add counts in the stretch that ends with a reading, and returns the cores that other work took in it.
func (n *neighbours) add(r hostReading, load Load) (other float64, known bool) {
	last := n.last
	// Our own time falls if a process has left the family with its time, as a killed database's children do.
	if last == nil || r.ours < last.ours {
		n.last = &r
		return 0, false
	}
	c, known := host.Between(last.after, r.before, r.ours-last.ours)
	if !known {
		return 0, false // The next stretch takes this one in.
	}
	n.last, other = &r, math.Round(c.Other*100)/100
	// A part of the target that is neither started nor watched passes for other work, so only saturation is evidence then.
	contended := c.Saturated || (c.Pressed && n.footprint.Whole)
	if contended && n.footprint.Local && load != (Load{}) {
		first, start := int(last.at/time.Second), int(load.From/time.Second)
		for second := max(first, start); second <= max(first, int(r.at/time.Second)-1); second++ {
			n.crowded[second-start] = other
		}
	}
	return other, true
}
