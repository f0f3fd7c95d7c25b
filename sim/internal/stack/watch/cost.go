package watch

import (
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/stack"
)

// cost is what one of the generator, the relay, the database, the proxy and the storage has used, from its meter or else from queries.
type cost struct {
	// whose names it at the start of a sentence, as in "The relay's".
	whose                                     string
	cpu, memory, descriptors, descriptorLimit results.Gauge
	cpuLimit, memoryLimit, threads            results.Gauge
	meter                                     stack.Metered
	// serves says that every device connects to it. reached says that it was seen to take a connection, or that there is no way to see that.
	serves, reached bool

	last   stack.Reading
	lastAt time.Duration
	usage  results.Usage
	gap    gap
	// down is a gap that began during a restart. The next good reading clears it. followed says that a successor was found.
	down     gap
	followed bool
}

// add counts in the gauges of one stretch of time, if any of them is this cost's.
func (c *cost) add(gauges map[results.Gauge]float64, load Load, from, to time.Duration) {
	load.Charge(&c.usage, gauges[c.cpu], from, to)
	memory := int64(gauges[c.memory])
	c.usage.PeakRSS = max(c.usage.PeakRSS, memory)
	if c.usage.IdleRSS == 0 && (load == Load{} || from < load.From) {
		c.usage.IdleRSS = memory
	}
}

// cover records which processes a reading covers, their limits, and how long a CPU quota held them back.
func (c *cost) cover(r stack.Reading, load Load, from, to time.Duration) {
	c.reached = c.reached || !r.Unreached
	c.usage.Covers, c.usage.CPULimit, c.usage.MemoryLimit = r.Covers, r.Limits.Cores, r.Limits.Memory
	if r.Limits.Cores == c.last.Limits.Cores { // Otherwise the counts may be of two cgroups.
		share := max(r.Limits.Throttled-c.last.Limits.Throttled, 0).Seconds() / (to - from).Seconds()
		c.usage.ThrottledSeconds += min(share, 1) * load.within(from, to).Seconds()
	}
}

// overLimit allows for the bursts of a quota and for the guesswork in a rate.
const overLimit = 1.25

// flaw is the first gap, or else a way in which the figures contradict what else is known.
func (c *cost) flaw(load Load) gap {
	u, g := c.usage, c.gap.or(c.down)
	if g.cause != nil || load == (Load{}) {
		return g
	}
	switch cores := u.CPUSeconds / max((load.Until-load.From).Seconds(), 1); {
	case c.serves && !c.reached && c.meter.Flag != "" && c.lastAt > load.From:
		return unfit(c.meter.Flag, fmt.Errorf("it covers %s, which took none of the devices' connections", u.Covers))
	case u.Remote && u.CPULimit > 0 && cores > overLimit*u.CPULimit:
		return unfit("--query "+string(c.cpu), fmt.Errorf("it gives %.3g cores, and the limit is %.3g", cores, u.CPULimit))
	case u.Remote && u.MemoryLimit > 0 && float64(u.PeakRSS) > overLimit*float64(u.MemoryLimit):
		return unfit("--query "+string(c.memory), fmt.Errorf("it gives %s, and the limit is %s", words.Bytes(u.PeakRSS), words.Bytes(u.MemoryLimit)))
	}
	return gap{}
}

// total is nil if nothing was measured, or if some of the run is missing from it.
func (c *cost) total(load Load) *results.Usage {
	if c.flaw(load).cause != nil || c.usage == (results.Usage{Scope: c.usage.Scope}) {
		return nil
	}
	return new(c.usage)
}

// readMeters reads every meter at that moment, and returns the gauges for the time since its last reading.
func (w *Watcher) readMeters(now time.Duration) map[results.Gauge]float64 {
	gauges := map[results.Gauge]float64{}
	for _, c := range w.costs() {
		if c.meter.Read == nil || now <= c.lastAt {
			continue
		}
		w.mu.Lock()
		restarting := w.restarting(c.lastAt, now)
		w.mu.Unlock()
		r, followed, err := read(c.meter, restarting)
		w.mu.Lock()
		c.followed = c.followed || followed
		if err == nil {
			gauges[c.cpu], gauges[c.memory] = max(r.CPU-c.last.CPU, 0).Seconds()/(now-c.lastAt).Seconds(), float64(r.Memory)
			for gauge, n := range map[results.Gauge]int{c.descriptors: r.Descriptors, c.descriptorLimit: r.DescriptorLimit, c.threads: r.Threads} {
				if gauge != "" && n > 0 {
					gauges[gauge] = float64(n)
				}
			}
			c.add(gauges, w.load, c.lastAt, now)
			c.cover(r, w.load, c.lastAt, now)
			c.last, c.down = r, gap{}
		} else if c.meter.Flag != "" && restarting {
			c.down.open(c.meter.Flag, c.lastAt, fmt.Errorf("nothing was found in its place after the restart: %w", err))
		} else if c.down.cause != nil {
			c.gap.open(c.down.flag, c.down.at, c.down.cause)
		} else if c.meter.Flag != "" {
			c.gap.open(c.meter.Flag, c.lastAt, err)
		}
		c.lastAt = now
		w.mu.Unlock()
	}
	return gauges
}
