package merge

import (
	"fmt"
	"math"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/run/record"
	"wealdsim/sim/internal/stack"
)

// process is the generator or a process of the stack, as the shards saw it.
type process struct {
	name string
	// shared says that every shard saw the same process, and not one of its own.
	shared bool
	usage  func(results.Summary) *results.Usage
	cpu    results.Gauge
	// levels are its other gauges.
	levels []results.Gauge
}

// addUp puts the CPU and memory of the whole run into the record. It returns, for each shard,
// the gauges to leave out of the series because they would count a process twice or only part of a sum.
func addUp(rec *record.Record, shards []*results.Result) (leftOut [][]results.Gauge) {
	sharedRelay, sharedDatabase := stack.Shared(shards[0].Summary)
	m := sum{record: rec, shards: shards, leftOut: make([][]results.Gauge, len(shards))}
	m.keepOnly(noShard, results.HostOtherCPU) // Each shard's is of its own machine, and may hold the other shards.
	whole := rec.Summary()
	generator := func(s results.Summary) *results.Usage { return &s.Generator }
	if u := m.total(process{"generator", false, generator, results.GeneratorCPU, []results.Gauge{results.GeneratorMemory, results.GeneratorFiles}}); u != nil {
		whole.Generator = *u
	}
	files := map[results.Gauge][]results.Gauge{results.RelayCPU: {results.RelayFiles, results.RelayThreads}, results.ProxyCPU: {results.ProxyFiles}}
	for i, to := range []**results.Usage{&whole.Relay, &whole.Database, &whole.Proxy, &whole.Storage} {
		p, usage := results.Stack()[i], func(s results.Summary) *results.Usage { return s.Usages()[i] }
		shared := sharedRelay || (sharedDatabase && to == &whole.Database)
		*to = m.total(process{p.Name, shared, usage, p.CPU, append(files[p.CPU], p.Memory)})
	}
	if sharedRelay {
		// Every shard that polled /readyz was told about the same relay.
		polled := slices.IndexFunc(shards, func(r *results.Result) bool {
			return slices.ContainsFunc(r.Series.Points, func(p results.Sample) bool { return p.Gauges[results.RelayConnections] > 0 })
		})
		m.keepOnly(polled, results.RelayConnections, results.RelayRefusedTotal, results.PoolSize, results.PoolInUse)
	}
	return m.leftOut
}

// sum is the adding up of CPU and memory in progress.
type sum struct {
	record  *record.Record
	shards  []*results.Result
	leftOut [][]results.Gauge
}

const noShard = -1

// keepOnly leaves those gauges out for every shard but one.
func (m *sum) keepOnly(shard int, gauges ...results.Gauge) {
	for i := range m.leftOut {
		if i != shard {
			m.leftOut[i] = append(m.leftOut[i], gauges...)
		}
	}
}

// total is what a process cost over the whole run, or nil if the shards do not show that.
func (m *sum) total(p process) *results.Usage {
	usages := make([]results.Usage, len(m.shards))
	fullest := 0
	for i, r := range m.shards {
		if u := p.usage(r.Summary); u != nil {
			usages[i] = *u
		}
		if figures(usages[i]) > figures(usages[fullest]) {
			fullest = i
		}
	}
	lacking := slices.IndexFunc(usages, func(u results.Usage) bool {
		return (u.CPUSeconds > 0) != (usages[fullest].CPUSeconds > 0) || (u.PeakRSS > 0) != (usages[fullest].PeakRSS > 0)
	})
	duration := m.record.Plan.Scenario.Duration.D()
	nearest, furthest := startsApart(m.shards)
	var total results.Usage
	switch {
	case figures(usages[fullest]) == 0 || len(m.shards) < m.shards[0].Summary.Shard.Of:
		// Nobody measured it, or a shard is missing, which the verdict says already.
	case p.shared && furthest <= duration/10:
		// The shards ran together, so any one that watched saw all of the load.
		m.keepOnly(fullest, append(p.levels, p.cpu)...)
		return &usages[fullest]
	case lacking >= 0:
		m.record.Doubt(results.NotMeasured, fmt.Sprintf("Shard %d measured the %s's CPU or memory and shard %d did not, "+
			"so the whole has a gap and is not reported.",
			m.shards[fullest].Summary.Shard.Part, p.name, m.shards[lacking].Summary.Shard.Part))
	case !p.shared:
		for _, u := range usages {
			total.Add(u)
		}
		return &total
	case !oneClock(m.shards):
		m.record.Note(fmt.Sprintf("The shards' clocks say that they did not start together, but they have no clock in common, "+
			"so what each saw of the %s's CPU and memory is not added up.", p.name))
	case nearest >= duration:
		// The shards took turns, so their CPU adds up, but the memory is that of one process.
		for _, u := range usages {
			total.CPUSeconds += u.CPUSeconds
			total.ConnectCPUSeconds += u.ConnectCPUSeconds
			total.PeakRSS = max(total.PeakRSS, u.PeakRSS)
		}
		total.IdleRSS, total.Scope = usages[0].IdleRSS, usages[0].Scope
		m.keepOnly(0, p.levels...)
		return &total
	default:
		m.record.Note(fmt.Sprintf("The shards overlapped in part, so what each saw of the %s's CPU and memory cannot be added up.", p.name))
	}
	m.keepOnly(noShard, append(p.levels, p.cpu)...)
	return nil
}

// figures counts which of CPU and memory were measured.
func figures(u results.Usage) (n int) {
	if u.CPUSeconds > 0 {
		n++
	}
	if u.PeakRSS > 0 {
		n++
	}
	return n
}

// oneClock reports whether every shard read the relay's clock. Their own may be any time apart.
func oneClock(shards []*results.Result) bool {
	return !slices.ContainsFunc(shards, func(r *results.Result) bool { return r.Summary.RelayClock.IsZero() })
}

// between is the time between the starts of two shards, by the relay's clock if both read it.
func between(a, b *results.Result) time.Duration {
	if oneClock([]*results.Result{a, b}) {
		return a.Summary.RelayClock.Sub(b.Summary.RelayClock).Abs()
	}
	return a.Summary.Started.Sub(b.Summary.Started).Abs()
}

// startsApart is the least and the greatest time between the starts of any two shards.
func startsApart(shards []*results.Result) (nearest, furthest time.Duration) {
	nearest = math.MaxInt64
	for i, a := range shards {
		for _, b := range shards[:i] {
			apart := between(a, b)
			nearest, furthest = min(nearest, apart), max(furthest, apart)
		}
	}
	return nearest, furthest
}
