package sim

import (
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/plan"
)

// recovered is the share of devices, or of roster entries, that counts as all of them.
const recovered = 0.99

// describe fills in the summary's figures.
func describe(r *results.Result, p *plan.Plan) {
	s, m := &r.Summary, r.Measurements
	s.Counters = map[results.Counter]int64{}
	for _, name := range results.CounterNames() {
		s.Counters[name] = m.Counters[name]
	}
	s.Latency = map[results.Measure]results.Latency{results.Ack: {}, results.Delivery: {}, results.Beat: {}}
	for name, h := range m.Histograms {
		if len(h) > 0 && name != results.Linger {
			s.Latency[name] = h.Latency()
		}
	}
	s.Roster = results.Roster{Linger: m.Histograms[results.Linger].Latency()}
	var pairs, shown float64
	for _, point := range r.Series.Points {
		pairs, shown = pairs+point.Gauges[results.RosterPairs], shown+point.Gauges[results.RosterPairsShown]
	}
	if pairs > 0 {
		s.Roster.ShownGone = new(1 - shown/pairs)
	}
	s.Events = p.Timeline()
	for i := range s.Events {
		if e := &s.Events[i]; e.Fault {
			timeRecovery(e, r)
		}
	}
}

// timeRecovery finds, to the second, when things were again as they had been before a fault.
func timeRecovery(e *results.Event, r *results.Result) {
	before := float64(r.Summary.Devices)
	for _, point := range r.Series.Points {
		online, read := point.Gauges[results.Online]
		at := float64(point.Second + 1) // gauges are read as their second ends
		switch {
		case !read:
		case at < e.Start && e.Kind != string(scenarios.RampUp):
			before = online
		case at <= e.End:
		case e.Reconnected == nil && online-point.Gauges[results.CatchingUp] < recovered*before:
		default:
			if e.Reconnected == nil {
				e.Reconnected = new(at - e.End)
			}
			if pairs := point.Gauges[results.RosterPairs]; pairs > 0 && point.Gauges[results.RosterPairsShown] >= recovered*pairs {
				e.RosterFull = new(at - e.End)
				return
			}
		}
	}
}
