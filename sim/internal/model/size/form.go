package size

import (
	"cmp"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/cost"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/forecast"
	"wealdsim/sim/internal/model/machine"
)

// model is the assumptions that a size rests on: everything but the fleet itself.
type model struct {
	Question
	costs *cost.Model
	// rounds is how many rounds each reconciliation is taken to need, or 0 for as many as wealdsim's own
	// device needs. sleepless assumes that the devices are online at all hours.
	rounds    float64
	sleepless bool
}

// form is the closed form for one fleet at one age: its work, priced as rates and backlogs. Every need that it gives
// rises with the work, and every time falls with more cores, so answers can be found by bisection.
type form struct {
	model
	scenario scenarios.Scenario
	// load is the whole fleet's work, and inLargest that of its largest workspace. workspaces counts them, and largest is that one's devices.
	load, inLargest     forecast.Load
	workspaces, largest float64

	// rates are the working day, the morning's arrival, and then the scenario's events that last.
	rates []rate
	// backlogs come from the scenario's events. restart is a restart of the relay, which is always sized for.
	backlogs []backlog
	restart  backlog
	// write is the CPU seconds for the costliest write, which is one to the root group: before its fan-out, and for it.
	// row is the time for which it holds its workspace's row, and waits that which it spends on the networks and the disk.
	write struct{ own, fanOut, row, waits float64 }
	// prompt is the seconds within which 99% of writes must be served, and recovery those within which all must be back from a restart.
	prompt, recovery float64
}

// price is the seconds that some work takes of the processors, of the relay's one lock, of the largest workspace's row
// in the database, and of the largest pool of connections to that.
type price struct{ cpu, lock, row, pool float64 }

// mostPool is the largest pool that PostgreSQL's default of 100 connections leaves room for.
const mostPool = 80

func (m model) of(s scenarios.Scenario) *form {
	f, sizes := &form{model: m, scenario: s}, demand.Population(s)
	for _, w := range sizes {
		f.workspaces, f.largest = f.workspaces+w.Copies, max(f.largest, w.Devices)
	}
	f.load = m.forecast(s, sizes...)
	if f.inLargest = f.load; f.workspaces > 1 {
		f.inLargest = m.forecast(s, demand.Workspaces{Devices: f.largest, Copies: 1})
	}
	level := s.Levels()
	f.prompt = min(tighter(level.Ack.D(), s.Bound(results.Ack)), tighter(level.Delivery.D(), s.Bound(results.Delivery))).Seconds()
	f.recovery = cmp.Or(m.RecoverWithin, s.Service.Return, defaultRecovery).D().Seconds()
	f.priceRates()
	f.priceBacklogs()
	return f
}

// tighter returns the lesser of a service level and a threshold's bound. A bound of 0 means that there is none.
func tighter(level, bound time.Duration) time.Duration { return min(level, cmp.Or(bound, level)) }

// forecast is forecast.In, adjusted for the model's rounds and sleepless, and for what retention leaves.
func (m model) forecast(s scenarios.Scenario, sizes ...demand.Workspaces) forecast.Load {
	s = withAnchors(s)
	load := forecast.In(s, sizes...)
	if a := s.Attestations; m.sleepless && a != nil {
		// Devices that attest day and night leave more rows, but a second of the day is as it was.
		day := load
		s.Attestations = &scenarios.Attestations{Every: scenarios.Duration(float64(a.Every) * scenarios.OnlineShare), Size: a.Size}
		load = forecast.In(s, sizes...)
		load.Steady, load.Unattended = day.Steady, day.Unattended
	}
	if likely := load.Storm.ReconRows + load.Rereading; m.rounds != 1 {
		load.Storm.ReconRows = max(likely, m.rounds*load.Storm.ReconRows)
	}
	return load
}

func (f *form) devices() int { return int(f.scenario.Population.Devices) }

func (f *form) spec() machine.Spec { return machine.Spec{Costs: f.costs, On: f.scenario.Machine} }

// price prices the work that part picks out of a load. The CPU, which cpu works out, and the lock
// are for the whole fleet, and the row is for its largest workspace.
func (f *form) price(cpu func(results.Work) float64, part func(forecast.Load) demand.Stretch) price {
	all, one := part(f.load).Work, part(f.inLargest)
	return price{cpu(all), f.spec().Locked(all), f.spec().AtRow(one.Writes(), one.OneGroup), f.spec().Pooled(all) / mostPool}
}

// tooMuch names what is too much for so many cores, or returns "" if they are enough.
func (f *form) tooMuch(cores float64) string {
	if r := f.busiest(cores); !f.carries(r, cores, float64(f.Headroom)) {
		return r.name
	}
	for _, b := range append([]backlog{f.restart}, f.backlogs...) {
		if b.within > 0 && b.seconds(cores) > b.within {
			return b.name
		}
	}
	return ""
}

// passes reports whether a run of the scenario would be served in time by so many cores, with no headroom.
func (f *form) passes(cores float64) bool {
	prompt := f.prompt - f.write.waits
	for _, r := range f.rates[2:] {
		// An event that is too much for the machine leaves a queue, which may still be short enough.
		if (r.share(cores)-1)*r.lasts > prompt {
			return false
		}
	}
	back := f.scenario.Levels().Return.D().Seconds()
	return f.carries(f.rates[0], cores, 0) && f.rates[0].pool*mostPool < machine.DefaultPool &&
		!slices.ContainsFunc(f.backlogs, func(b backlog) bool { return b.fails(cores, prompt, back) })
}

// label is what a report calls an event.
func label(e scenarios.Event) string {
	if e.Name != "" {
		return `"` + e.Name + `"`
	}
	return "the " + string(e.Do) + " at " + e.At.String()
}
