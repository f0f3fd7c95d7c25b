// Package forecast works out from a plan alone how much work its population makes: for a relay, and for the generator.
package forecast

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/demand"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/traffic/kinds"
)

// Load is the work of some workspaces. Probes are left out.
type Load struct {
	// Steady is the work with no event on, and Stretches is the timeline. Neither has any connecting in it but churn.
	Steady    demand.Stretch
	Stretches []demand.Stretch
	// Storm is all the work, and not that of a second, when every device connects.
	Storm results.Work
	// Returns is the same for the devices that the scenario's own events bring back.
	Returns results.Work
}

// Of forecasts the work of those workspaces.
func Of(p *plan.Plan, workspaces []plan.Workspace) (l Load) {
	s := p.Scenario
	edges := []time.Duration{0, s.Duration.D()}
	for _, e := range s.Events {
		edges = append(edges, e.At.D(), e.End())
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	l.Stretches = make([]demand.Stretch, len(edges)-1)
	for _, w := range demand.Shapes(p, workspaces) {
		l.Steady.Add(steady(w, 1), 1)
		l.Storm = l.Storm.Plus(connecting(w).Work, 1)
		for i := range l.Stretches {
			l.Stretches[i].Add(at(w, (edges[i]+edges[i+1])/2), 1)
			l.Stretches[i].Seconds = (edges[i+1] - edges[i]).Seconds()
		}
		for _, e := range s.Events {
			l.Returns = l.Returns.Plus(once(w, e), 1)
		}
	}
	return l
}

// Times is the work of that many such fleets.
func (l Load) Times(n float64) Load {
	all := Load{Storm: results.Work{}.Plus(l.Storm, n), Returns: results.Work{}.Plus(l.Returns, n)}
	all.Steady.Add(l.Steady, n)
	for _, s := range l.Stretches {
		scaled := demand.Stretch{Seconds: s.Seconds}
		scaled.Add(s, n)
		all.Stretches = append(all.Stretches, scaled)
	}
	return all
}

// Peak is the stretch for which cost is the greatest.
func (l Load) Peak(cost func(demand.Stretch) float64) demand.Stretch {
	peak := l.Steady
	for _, s := range l.Stretches {
		if cost(s) > cost(peak) {
			peak = s
		}
	}
	return peak
}

// Mean is the work of an average second of the run, as its summary would give it.
func (l Load) Mean() results.Work {
	sum, seconds := l.Returns, 0.0
	for _, s := range l.Stretches {
		sum, seconds = sum.Plus(s.Work, s.Seconds), seconds+s.Seconds
	}
	mean := results.Work{}.Plus(sum, 1/seconds)
	mean.Connections = l.Steady.Connections
	return mean
}

// steady is the ordinary traffic while that share of the devices is connected.
func steady(w demand.Shape, online float64) (s demand.Stretch) {
	for _, m := range kinds.Models {
		s.Add(m.Steady(w), 1)
	}
	// Fewer senders each have fewer readers. What a writer could not send it sends on its return.
	s.Beats, s.Deliveries, s.BytesOut = s.Beats*online, s.Deliveries*online*online, s.BytesOut*online*online
	s.Connections = w.Devices * online
	return s
}

// connecting is all the work of connecting every device.
func connecting(w demand.Shape) demand.Stretch {
	s := demand.Stretch{Work: results.Work{Handshakes: w.Devices, Subscriptions: w.Subscriptions}}
	for _, m := range kinds.Models {
		if m.Connecting != nil {
			s.Add(m.Connecting(w), 1)
		}
	}
	return s
}

// at is a shape's work at a moment of the load.
func at(w demand.Shape, moment time.Duration) (s demand.Stretch) {
	online := 1.0
	for _, e := range w.Scenario.Events {
		if moment < e.At.D() || moment >= e.End() {
			continue
		}
		for _, m := range kinds.Models {
			if m.During != nil {
				s.Add(m.During(w, e), 1)
			}
		}
		switch hit, _ := w.Aim(e); e.Do {
		case scenarios.Churn:
			s.Add(connecting(w), hit/w.Devices*demand.Rate(e))
		case scenarios.Drop, scenarios.Sleep, scenarios.Partition, scenarios.Blackhole:
			online *= 1 - hit/w.Devices
		case scenarios.RampUp:
			online *= 1 - hit/w.Devices/2
		}
	}
	s.Add(steady(w, online), 1)
	return s
}

// once is the work that an event makes in one go.
func once(w demand.Shape, e scenarios.Event) results.Work {
	var s demand.Stretch
	for _, m := range kinds.Models {
		if m.Once != nil {
			s.Add(m.Once(w, e), 1)
		}
	}
	switch hit, _ := w.Aim(e); e.Do {
	case scenarios.Drop, scenarios.Sleep, scenarios.Blackhole, scenarios.Reset, scenarios.RampUp:
		s.Add(connecting(w), hit/w.Devices)
	case scenarios.RestartRelay, scenarios.KillRelay, scenarios.Outage:
		s.Add(connecting(w), 1)
	}
	return s.Work
}
