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

// model is all that a size rests on, beside the fleet.
type model struct {
	Question
	costs *cost.Model
	// rounds is how many a RECON takes, or 0 for as many as our own device needs. sleepless has the devices online at all hours.
	rounds    float64
	sleepless bool
}

// form is one fleet at one age, with its work priced. Every figure that it gives rises with the work, and falls with the machine.
type form struct {
	model
	scenario scenarios.Scenario
	// load is that of the whole fleet, and inLargest that of the largest of its workspaces, which has so many devices.
	load, inLargest     forecast.Load
	workspaces, largest float64

	// rates are the working day, the morning's arrival, and then the scenario's events that last.
	rates []rate
	// backlogs are the scenario's own, and restart the one that every relay has.
	backlogs []backlog
	restart  backlog
	// write is the longest one, which is to the root group.
	write struct{ own, fanOut float64 }
	// prompt is the seconds within which 99% of writes must be served, and recovery those within which all must be back from a restart.
	prompt, recovery float64
}

// price is the seconds that some work takes of the processors, of the relay's one lock, and of the largest workspace's row in the database.
type price struct{ cpu, lock, row float64 }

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

// tighter is a level, or a bound that is less. A bound of 0 is none.
func tighter(level, bound time.Duration) time.Duration { return min(level, cmp.Or(bound, level)) }

// forecast applies what the model takes to be true of real clients.
func (m model) forecast(s scenarios.Scenario, sizes ...demand.Workspaces) forecast.Load {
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

func (f *form) spec() machine.Spec { return machine.Spec{Costs: f.costs} }

// price prices the same part of the whole fleet's work and of its largest workspace's, with cpu as the price of the former.
func (f *form) price(cpu func(results.Work) float64, part func(forecast.Load) demand.Stretch) price {
	all := part(f.load).Work
	return price{cpu(all), f.spec().Locked(all), f.spec().AtRow(part(f.inLargest).Work)}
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
	for _, r := range f.rates[2:] {
		// An event that is too much for the machine leaves a queue, which may still be short enough.
		if (r.share(cores)-1)*r.lasts > f.prompt {
			return false
		}
	}
	back := f.scenario.Levels().Return.D().Seconds()
	return f.carries(f.rates[0], cores, 0) && !slices.ContainsFunc(f.backlogs, func(b backlog) bool { return b.fails(cores, f.prompt, back) })
}

// label is what a report calls an event.
func label(e scenarios.Event) string {
	if e.Name != "" {
		return `"` + e.Name + `"`
	}
	return "the " + string(e.Do) + " at " + e.At.String()
}
