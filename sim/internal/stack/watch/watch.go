// Package watch samples the relay, its database, its proxy and the generator once a second while a run on sockets goes on,
// measures the other work on this machine, and probes the relay's health. A total with a gap in it is never reported.
package watch

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/stack"
)

// Target is what a watcher needs of a stack.Target.
type Target interface {
	Meters() stack.Meters
	Footprint() stack.Footprint
	Polls() []stack.Poll
	ProbeHealth(ctx context.Context, report func(at time.Time, latency time.Duration, status int))
}

// Watcher watches one run. Its exported methods are for one goroutine.
type Watcher struct {
	target  Target
	polls   []stack.Poll
	emit    func(results.Sample)
	cancel  context.CancelFunc
	running sync.WaitGroup
	// diskFilled says that the disk under a relay that wealdsim started was once seen to be full.
	diskFilled atomic.Bool

	mu                                         sync.Mutex
	load                                       Load
	generator, relay, database, proxy, storage cost
	restarts                                   []Load // the stretches in which one is expected
	health                                     health
	readyGap, readyDown                        gap // gaps in /readyz: a lasting one, and one during a restart
	readyAnswered                              bool
	neighbours                                 neighbours
}

// OwnMeter reads this process.
func OwnMeter() stack.Meter {
	return stack.ProcessMeter(func() []int32 { return []int32{int32(os.Getpid())} }, false)
}

// New takes the first readings, which must come before any device exists. emit takes each sample, from any goroutine.
func New(t Target, emit func(results.Sample)) *Watcher {
	w := &Watcher{target: t, polls: t.Polls(), emit: emit}
	w.neighbours = neighbours{footprint: t.Footprint(), crowded: map[int]float64{}}
	meters := t.Meters()
	w.generator = cost{
		whose: "The generator's", meter: stack.Metered{Read: OwnMeter()},
		cpu: results.GeneratorCPU, memory: results.GeneratorMemory, descriptors: results.GeneratorFiles,
	}
	w.relay = cost{
		whose: "The relay's", meter: meters.Relay,
		cpu: results.RelayCPU, memory: results.RelayMemory, descriptors: results.RelayFiles, descriptorLimit: results.RelayFileLimit,
		cpuLimit: results.RelayCPULimit, memoryLimit: results.RelayMemoryLimit, threads: results.RelayThreads, serves: true,
	}
	w.database = cost{
		whose: "The database's", meter: meters.Database,
		cpu: results.DatabaseCPU, memory: results.DatabaseMemory, cpuLimit: results.DatabaseCPULimit,
	}
	w.proxy = cost{
		whose: "The proxy's", meter: meters.Proxy, serves: true,
		cpu: results.ProxyCPU, memory: results.ProxyMemory, descriptors: results.ProxyFiles, descriptorLimit: results.ProxyFileLimit,
	}
	w.storage = cost{whose: "The storage's", meter: meters.Storage, cpu: results.StorageCPU, memory: results.StorageMemory}
	for _, c := range w.costs() {
		if c.meter.Read == nil {
			continue
		}
		r, err := c.meter.Read()
		c.last, c.usage.IdleRSS = r, r.Memory
		if err != nil && c.meter.Flag != "" {
			c.gap.open(c.meter.Flag, 0, err)
		}
	}
	return w
}

func (w *Watcher) costs() []*cost {
	return []*cost{&w.generator, &w.relay, &w.database, &w.proxy, &w.storage}
}

// Start begins to sample. now is the engine's clock, which started after New.
func (w *Watcher) Start(now func() time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	w.cancel = cancel
	w.running.Go(func() { w.everySecond(ctx, now) })
	w.running.Go(func() {
		w.target.ProbeHealth(ctx, func(at time.Time, latency time.Duration, status int) {
			w.probed(int((now()-time.Since(at))/time.Second), latency, status)
		})
	})
}

// Begin says when the load is on.
func (w *Watcher) Begin(start, duration time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.load = Load{start, start + duration}
}

// Stop takes the last readings, and waits for the answers that are still to come. It may be called again.
func (w *Watcher) Stop() {
	w.cancel()
	w.running.Wait()
}

func (w *Watcher) everySecond(ctx context.Context, now func() time.Duration) {
	for last := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			// This last part of a second belongs in the totals, but would pass for a whole one in the series.
			w.sample(last, now(), true, func(map[results.Gauge]float64) {})
			return
		case <-time.After(time.Second - now()%time.Second):
		}
		at := now()
		w.sample(last, at, false, func(gauges map[results.Gauge]float64) {
			if len(gauges) > 0 {
				w.emit(results.Sample{Second: int(at/time.Second) - 1, Gauges: gauges})
			}
		})
		last = at
	}
}

// sample measures one stretch of time. Every request has a goroutine to itself, so that a slow one holds up no other.
func (w *Watcher) sample(from, to time.Duration, final bool, found func(map[results.Gauge]float64)) {
	w.mu.Lock()
	load := w.load
	w.mu.Unlock()
	loadEnds := load != Load{} && to > load.From && !load.endedBy(from) && (final || load.endedBy(to))
	for _, p := range w.polls {
		w.running.Go(func() { found(w.poll(p, load, from, to)) })
		if loadEnds && p.Gauge != "" {
			w.running.Go(func() { w.settle(p, to-load.From) })
		}
	}
	found(w.readMachine(to))
}
