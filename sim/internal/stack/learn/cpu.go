package learn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/model/calibration"
	"wealdsim/sim/internal/model/cost"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/forecast"
)

// This file sets the model's CPU beside the measured, and finds the factors between them.

const (
	stepMinutes = int(step / minute)
	// leastSteps is how many steps it takes to tell a level, and leastCores the CPU below which a level says nothing of the costs.
	leastSteps, leastCores = 6, 0.002
	// A step is part of an arrival if this share of the devices connects in it.
	arrivingShare = 0.02
)

// period is one step of the week.
type period struct {
	work results.Work
	// These are shares of the devices.
	online, arriving float64
	// restart marks a step whose work the attestations do not show.
	restart bool
}

// periods works out the work of each step, from who was online, who connected and what was written.
// Without attestations, all devices are taken to be online while the writes are at half of the scenario's rate or more.
func (s *shape) periods(sc scenarios.Scenario) (all []period) {
	var load forecast.Load
	then, age, devices := sc, sc.Aged(), float64(sc.Population.Devices)
	largest := demand.NewShape(&sc, demand.Population(sc)[0])
	sc.Attestations = nil
	usual, attested := forecast.Of(sc).Steady.Envelopes, slices.Max(s.online) > 0
	for t := 0; t < len(s.writes); t += stepMinutes {
		if t%60 == 0 { // Connecting cost less while the history was shorter.
			then.Age = new(max(age-scenarios.Duration(s.at(len(s.writes)).Sub(s.at(t+30))), 0))
			load = forecast.Of(then)
		}
		writes := sum(s.writes[t:t+stepMinutes]) / Step.Seconds()
		p := period{online: sum(s.online[t:t+stepMinutes]) / float64(stepMinutes) / devices, arriving: sum(s.arrivals[t:t+stepMinutes]) / devices}
		p.restart = slices.Contains(s.returning[t:min(t+stepMinutes+1, len(s.returning))], true)
		if hour := s.writes[max(t-30, 0):min(t+30, len(s.writes))]; !attested && sum(hour) > usual*3600/2 {
			p.online = 1
		}
		extra := envelopes.Forecast(largest, writes-usual*p.online, largest.WriteFanOut*p.online, 0)
		p.work = load.With(p.online, p.arriving/Step.Seconds()).Plus(extra.Work, 1)
		all = append(all, p)
	}
	return all
}

// process is the relay or the database, with the cores that it used in each step. A step that was not measured is NaN.
type process struct {
	scenarios.Measured
	index int
	cores []float64
	// idle is what it uses while nobody is online.
	idle float64
	// sawArrival says that Connecting was measured, and not taken from Steady.
	sawArrival bool
}

func (p *process) name() string { return results.Stack()[p.index].Name }

func median(values []float64) float64 {
	if len(values) < leastSteps {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// modelled is what those costs give for each step.
func (p *process) modelled(costs *cost.Model, periods []period) (cores []float64) {
	for _, at := range periods {
		steady, connecting := costs.UsedBy(p.index, at.work)
		cores = append(cores, steady+connecting)
	}
	return cores
}

// refine moves the factors towards those with which the costs give what was measured. The steady one is a median over the calm steps of the
// working day, so that a backup or a restart does not move it. That of connecting is a sum over the steepest arrivals, each with the step after it,
// into which a full machine's work runs over.
func (p *process) refine(costs *cost.Model, periods []period) {
	var quiet, ratios, levels []float64
	var beyond, connected, most, steepest float64
	for i, at := range periods {
		if most = max(most, at.online); math.IsNaN(p.cores[i]) || at.restart {
			continue
		}
		if steepest = max(steepest, at.arriving); at.online == 0 {
			quiet = append(quiet, p.cores[i])
		}
	}
	p.idle = median(quiet)
	for i, at := range periods {
		steady, connecting := costs.UsedBy(p.index, at.work)
		switch used, arriving := p.cores[i]-p.idle, max(at.arriving, periods[max(i-1, 0)].arriving); {
		case math.IsNaN(used) || at.restart:
		case arriving >= max(arrivingShare, steepest/3):
			beyond, connected = beyond+used-steady, connected+connecting
		case arriving < arrivingShare && at.online > most/2 && steady > 0:
			ratios, levels = append(ratios, (used-connecting)/steady), append(levels, p.cores[i])
		}
	}
	times := func(factor scenarios.Number, by float64) scenarios.Number {
		return min(max(cmp.Or(factor, 1)*scenarios.Number(by), 1.0/scenarios.MostCorrection), scenarios.MostCorrection)
	}
	if median(levels) >= leastCores && median(ratios) > 0 {
		p.Steady = times(p.Steady, median(ratios))
	}
	if p.sawArrival = connected > 0 && beyond >= leastCores; p.sawArrival {
		p.Connecting = times(p.Connecting, beyond/connected)
	} else if p.Connecting = 0; p.Steady > 1 {
		p.Connecting = p.Steady
	}
}

// correct finds every process's factors. It takes several rounds, since a frame costs more on a stack that has time to spare.
func correct(processes []*process, periods []period) *cost.Model {
	const rounds = 20
	costs := new(calibration.BuiltIn())
	for range rounds {
		var by [2]*scenarios.Measured
		for _, p := range processes {
			p.refine(costs, periods)
			by[p.index] = &p.Measured
		}
		costs = calibration.BuiltIn().Corrected(by[0], by[1])
	}
	return costs
}

// unseen says what the measurements did not show.
func (p *process) unseen(s *shape) (lines []string) {
	add := func(format string, figures ...any) { lines = append(lines, fmt.Sprintf(format, figures...)) }
	missing, longest, end, run := 0, 0, 0, 0
	for i := s.first / stepMinutes; i < len(p.cores); i++ {
		if run++; !math.IsNaN(p.cores[i]) {
			run = 0
		} else if missing++; run > longest {
			longest, end = run, i+1
		}
	}
	if missing > 2 { // the first and the last step of a series may lack a second scrape
		add("Prometheus lacks the CPU for %s hours of that week, which may have been busier. The longest gap is from %s to %s.",
			words.Number(math.Round(float64(missing*stepMinutes)/6)/10), s.when((end-longest)*stepMinutes), s.when(end*stepMinutes))
	}
	if p.Steady == 0 {
		add("Too little of the %s's CPU was measured in a working day, so its steady costs are not corrected.", p.name())
	}
	if !p.sawArrival && p.Steady > 0 {
		add("No arrival shows in the %s's CPU, so its cost of connecting is raised if its steady costs are, and never lowered.", p.name())
	}
	if most := max(p.Steady, p.Connecting); most > 10 || (p.Steady > 0 && p.Steady < 0.1) {
		add("The %s's CPU differs from the model's by over ten times. Check that the query gives the cores of that process alone, and check the guesses.", p.name())
	}
	if p.Limit > 0 && p.Peak > 0.9*p.Limit {
		add("The %s was at its limit on %s, so it may have needed more than was measured.", p.name(), p.PeakAt)
	}
	return lines
}
