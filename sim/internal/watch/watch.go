// Package watch samples the relay, its database and the generator while a run on sockets goes on.
package watch

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/target"
)

// Watcher samples the relay, its database and the generator once a second, and probes the relay's health.
type Watcher struct {
	target  *target.Target
	emit    func(results.Sample)
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu                         sync.Mutex
	generator, relay, database cost
	loadFrom, loadUntil        time.Duration
	health                     tally.Recorder
	healthCounts               map[results.Counter]int64
	healthAbsent               bool
	pollFailure                error
	polled                     bool
}

// cost follows one meter, or the gauges that stand in for one.
type cost struct {
	meter                    target.Meter
	cpu, memory, descriptors results.Gauge
	last                     target.Reading
	usage                    *results.Usage // nil until there is a figure
}

func New(t *target.Target, emit func(results.Sample)) *Watcher {
	w := &Watcher{target: t, emit: emit, loadFrom: clock.Never, loadUntil: clock.Never, healthCounts: map[results.Counter]int64{}}
	relay, database := t.Meters()
	w.generator = cost{
		meter: target.ProcessMeter(func() []int32 { return []int32{int32(os.Getpid())} }, false),
		cpu:   results.GeneratorCPU, memory: results.GeneratorMemory, descriptors: results.GeneratorFiles,
	}
	w.relay = cost{meter: relay, cpu: results.RelayCPU, memory: results.RelayMemory, descriptors: results.RelayFiles}
	w.database = cost{meter: database, cpu: results.DatabaseCPU, memory: results.DatabaseMemory}
	for _, c := range w.costs() {
		if c.meter != nil {
			c.last, _ = c.meter()
			c.usage = &results.Usage{IdleRSS: c.last.Memory}
		}
	}
	return w
}

func (w *Watcher) costs() []*cost { return []*cost{&w.generator, &w.relay, &w.database} }

func (w *Watcher) Start(now func() time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	w.cancel = cancel
	everySecond := func(f func(second int, length time.Duration)) {
		for last := now(); ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second - now()%time.Second):
			}
			at := now()
			f(int(at.Round(time.Second)/time.Second)-1, at-last)
			last = at
		}
	}
	w.running.Go(func() { everySecond(w.read) })
	w.running.Go(func() { everySecond(func(second int, _ time.Duration) { w.poll(ctx, second) }) })
	w.running.Go(func() {
		w.target.ProbeHealth(ctx, func(at time.Time, latency time.Duration, status int) {
			w.probed(int((now()-time.Since(at))/time.Second), latency, status)
		})
	})
}

func (w *Watcher) Begin(start, duration time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.loadFrom, w.loadUntil = start, start+duration
}

func (w *Watcher) Stop() {
	w.cancel()
	w.running.Wait()
}

func (w *Watcher) read(second int, length time.Duration) {
	gauges := map[results.Gauge]float64{}
	for _, c := range w.costs() {
		if c.meter == nil {
			continue
		}
		r, err := c.meter()
		if err != nil {
			continue // it is down for a fault
		}
		gauges[c.cpu], gauges[c.memory] = max(r.CPU-c.last.CPU, 0).Seconds()/length.Seconds(), float64(r.Memory)
		if c.last = r; r.Descriptors > 0 && c.descriptors != "" {
			gauges[c.descriptors] = float64(r.Descriptors)
		}
	}
	w.account(second, length, gauges)
}

func (w *Watcher) poll(ctx context.Context, second int) {
	limited, cancel := context.WithTimeout(ctx, 900*time.Millisecond)
	defer cancel()
	gauges, err := w.target.Poll(limited)
	w.mu.Lock()
	if w.polled = w.polled || err == nil; ctx.Err() == nil {
		w.pollFailure = err
	}
	w.mu.Unlock()
	for _, c := range w.costs() {
		if c.meter != nil { // a query must not be added to a meter's reading
			delete(gauges, c.cpu)
			delete(gauges, c.memory)
		}
	}
	w.account(second, time.Second, gauges)
}

// account emits one second's gauges and adds them to the totals.
func (w *Watcher) account(second int, length time.Duration, gauges map[results.Gauge]float64) {
	if len(gauges) == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	at := time.Duration(second) * time.Second
	for _, c := range w.costs() {
		cores, hasCPU := gauges[c.cpu]
		memory, hasMemory := gauges[c.memory]
		if !hasCPU && !hasMemory {
			continue
		}
		if c.usage == nil {
			c.usage = &results.Usage{IdleRSS: int64(memory)}
		}
		c.usage.PeakRSS = max(c.usage.PeakRSS, int64(memory))
		if at < w.loadFrom {
			c.usage.ConnectCPUSeconds += cores * length.Seconds()
		} else if at < w.loadUntil {
			c.usage.CPUSeconds += cores * length.Seconds()
		}
	}
	w.emit(results.Sample{Second: second, Gauges: gauges})
}

func (w *Watcher) probed(second int, latency time.Duration, status int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if status >= http.StatusMultipleChoices && status < http.StatusInternalServerError {
		w.healthAbsent = true // a proxy that passes only /relay says nothing about the relay's health
		return
	}
	s := results.Sample{Second: second, Counts: map[results.Counter]int64{results.HealthProbes: 1}}
	w.healthCounts[results.HealthProbes]++
	w.health.Record(latency)
	if status < http.StatusOK || status >= http.StatusInternalServerError {
		s.Counts[results.HealthProbesFailed] = 1
		w.healthCounts[results.HealthProbesFailed]++
	}
	s.Latency = map[results.Measure]results.Histogram{results.Health: {{latency.Microseconds(), 1}}}
	w.emit(s)
}

// Findings are what a watcher has measured.
type Findings struct {
	Generator       results.Usage
	Relay, Database *results.Usage
	Measurements    results.Measurements
	Notes           []string
}

// Findings returns what has been measured so far.
func (w *Watcher) Findings() (s Findings) {
	w.mu.Lock()
	defer w.mu.Unlock()
	snapshot := func(c *cost) *results.Usage {
		if c.usage == nil {
			return nil
		}
		return new(*c.usage)
	}
	s.Generator, s.Relay, s.Database = *w.generator.usage, snapshot(&w.relay), snapshot(&w.database)
	if w.healthAbsent {
		s.Notes = append(s.Notes, "The target does not serve /healthz, so its health was not probed.")
	}
	if !w.polled && w.pollFailure != nil {
		s.Notes = append(s.Notes, words.Plain(fmt.Sprintf("Some of the relay's figures could not be read: %v.", w.pollFailure)))
	}
	s.Measurements.Add(results.Measurements{Counters: w.healthCounts, Histograms: map[results.Measure]results.Histogram{results.Health: w.health.Histogram()}})
	return s
}
