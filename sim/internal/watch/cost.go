package watch

import (
	"fmt"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/target"
)

// cost is what one of the generator, the relay, the database and the proxy has used, from its meter or else from queries.
type cost struct {
	// whose begins a sentence about it.
	whose                                     string
	cpu, memory, descriptors, descriptorLimit results.Gauge
	meter                                     target.Metered

	last   target.Reading
	lastAt time.Duration
	usage  results.Usage
	gap    gap
	// down is a gap that began during a restart, and that the next good reading takes back. followed says that a successor was found.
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

// total is nil if nothing was measured, or if some of the run is missing from it.
func (c *cost) total() *results.Usage {
	if c.gap.or(c.down).cause != nil || c.usage == (results.Usage{}) {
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
			if r.Descriptors > 0 && c.descriptors != "" {
				gauges[c.descriptors] = float64(r.Descriptors)
			}
			if r.DescriptorLimit > 0 && c.descriptorLimit != "" {
				gauges[c.descriptorLimit] = float64(r.DescriptorLimit)
			}
			c.add(gauges, w.load, c.lastAt, now)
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
