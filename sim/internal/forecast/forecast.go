// Package forecast works out from a plan alone how much work its population makes: for a relay, and for the generator.
package forecast

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/plan"
)

// Stretch is a part of the load in which the same events are on.
type Stretch struct {
	Seconds float64
	results.Work
	// BytesIn and BytesOut are what the relay receives and sends each second, with framing and TCP/IP headers.
	BytesIn, BytesOut float64
}

// Load is the work of some workspaces. Probes are left out.
type Load struct {
	// Steady is the work with no event on, and Stretches is the timeline. Neither has any connecting in it but churn.
	Steady    Stretch
	Stretches []Stretch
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
	l.Stretches = make([]Stretch, len(edges)-1)
	for _, w := range shapes(p, workspaces) {
		l.Steady.add(w.steady(1), 1)
		l.Storm = l.Storm.Plus(w.connecting().Work, 1)
		for i := range l.Stretches {
			l.Stretches[i].add(w.at((edges[i]+edges[i+1])/2), 1)
			l.Stretches[i].Seconds = (edges[i+1] - edges[i]).Seconds()
		}
		for _, e := range s.Events {
			l.Returns = l.Returns.Plus(w.once(e), 1)
		}
	}
	return l
}

func (s *Stretch) add(o Stretch, times float64) {
	s.Work, s.BytesIn, s.BytesOut = s.Plus(o.Work, times), s.BytesIn+times*o.BytesIn, s.BytesOut+times*o.BytesOut
}

// Times is the work of that many such fleets.
func (l Load) Times(n float64) Load {
	all := Load{Storm: results.Work{}.Plus(l.Storm, n), Returns: results.Work{}.Plus(l.Returns, n)}
	all.Steady.add(l.Steady, n)
	for _, s := range l.Stretches {
		scaled := Stretch{Seconds: s.Seconds}
		scaled.add(s, n)
		all.Stretches = append(all.Stretches, scaled)
	}
	return all
}

// Peak is the stretch for which cost is the greatest.
func (l Load) Peak(cost func(Stretch) float64) Stretch {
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

// at is a shape's work at a moment of the load.
func (w shape) at(moment time.Duration) Stretch {
	online := 1.0
	var extra Stretch
	for _, e := range w.Scenario.Events {
		if moment < e.At.D() || moment >= e.End() {
			continue
		}
		hit, fanOut := w.aim(e)
		rate := float64(e.Rate)
		if e.RampTo > 0 {
			rate = (rate + float64(e.RampTo)) / 2
		}
		switch e.Do {
		case scenarios.BeatBurst, scenarios.TypingBurst, scenarios.ReplayBeats, scenarios.ForgeBeats, scenarios.ExpiredCert, scenarios.OverBudget:
			extra.add(w.beats(hit*min(rate, beatBudget), fanOut, float64(e.Size)), 1)
		case scenarios.EnvelopeBurst:
			if e.Channel == "" {
				fanOut = w.writeFanOut
			}
			extra.add(w.envelopes(hit*w.writers/w.devices*rate, fanOut, e.Size), 1)
		case scenarios.CommitBurst:
			extra.add(w.commits(hit*rate, fanOut, e.Size), 1)
		case scenarios.Churn:
			extra.add(w.connecting(), hit/w.devices*rate)
		case scenarios.Drop, scenarios.Sleep, scenarios.Partition, scenarios.Blackhole:
			online *= 1 - hit/w.devices
		case scenarios.RampUp:
			online *= 1 - hit/w.devices/2
		}
	}
	extra.add(w.steady(online), 1)
	return extra
}

// once is the work that an event makes in one go.
func (w shape) once(e scenarios.Event) (work results.Work) {
	hit, fanOut := w.aim(e)
	switch e.Do {
	case scenarios.BeatsAtOnce:
		return w.beats(hit, fanOut, 0).Work
	case scenarios.Drop, scenarios.Sleep, scenarios.Blackhole, scenarios.Reset, scenarios.RampUp:
		return work.Plus(w.connecting().Work, hit/w.devices)
	case scenarios.RestartRelay, scenarios.KillRelay, scenarios.Outage:
		return w.connecting().Work
	}
	return work
}
