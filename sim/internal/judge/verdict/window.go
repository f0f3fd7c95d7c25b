package verdict

import (
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
)

// accounts lets a kind of event finish its own line in the report, whether or not it has a name. The window comes filled
// with whatever was timed by Tally.TimeEvent, added up over all shards. An account may reword Hit, and add Notes.
var accounts = map[scenarios.Kind]func(w *results.Window, e scenarios.Event, r *results.Result){
	scenarios.Join:  accountForJoin,
	scenarios.Leave: accountForLeave,
}

// describeWindow gives the nth event its own figures.
func describeWindow(r *results.Result, p *plan.Plan, n int) {
	e := p.Scenario.Events[n]
	account := accounts[e.Do]
	if e.Name == "" && account == nil {
		return
	}
	w := &results.Window{
		End: p.WindowEnd(e).Seconds(), Hit: whom(e, int(p.Scenario.Population.Devices)), Latency: map[results.Measure]results.Latency{},
	}
	if e.Do.Copies() {
		w.End = r.Summary.Events[n].End + p.Aftermath(e).Seconds()
	}
	for name, h := range r.Measurements.Histograms {
		if measure, event := name.Event(); event == n {
			w.Latency[measure] = h.Latency()
		}
	}
	if r.Summary.Events[n].Window = w; account != nil {
		account(w, e, r)
	}
}

// narrowed is the part of a run that a threshold is about.
type narrowed struct {
	// event is -1 for the whole run.
	event int
	// share is the part of the load that the event's window covers.
	share float64
}

func narrow(t scenarios.Threshold, p *plan.Plan, r *results.Result) narrowed {
	n := p.Scenario.EventNamed(t.During)
	if n < 0 {
		return wholeRun
	}
	var share float64
	if e := r.Summary.Events[n]; e.Window != nil {
		share = min((e.Window.End-e.Start)/p.Scenario.Duration.D().Seconds(), 1)
	}
	return narrowed{n, share}
}

var wholeRun = narrowed{-1, 1}

func (in narrowed) measure(m results.Measure) results.Measure {
	if in.event < 0 {
		return m
	}
	return m.During(in.event)
}

// lagPercentile converts a percentile of the window to one of the whole run, for looking up the generator's lag.
// Lag is not measured by window, so it assumes that all the worst of it fell inside this one.
func (in narrowed) lagPercentile(p float64) float64 { return p + (100-p)*(1-in.share) }
