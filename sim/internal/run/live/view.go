package live

import (
	"cmp"
	"slices"
	"time"

	"wealdsim/results"
)

var (
	impairedAck      = results.Ack.In(results.Impaired)
	impairedDelivery = results.Delivery.In(results.Impaired)
	// measures are the latencies that the page draws.
	measures = slices.Concat(traffic.measures, []results.Measure{results.Lag, impairedAck, impairedDelivery})
	counters = slices.Concat(traffic.counters, []results.Counter{results.Refusals, results.ConnectsFailed, results.ConnectsRefused})
	gauges   = []results.Gauge{
		results.Online, results.CatchingUp, results.Outbox, results.RelayCPU, results.DatabaseCPU, results.ProxyCPU, results.GeneratorCPU,
		results.RelayMemory, results.DatabaseMemory, results.ProxyMemory, results.GeneratorMemory,
	}
)

// view is what the page is sent of a run.
type view struct {
	Scenario string `json:"scenario"`
	// Started tells one run of a command from the next.
	Started    time.Time           `json:"started"`
	Target     string              `json:"target"`
	Devices    int                 `json:"devices"`
	Duration   float64             `json:"duration"`
	Begun      bool                `json:"begun"`
	Verdict    results.Verdict     `json:"verdict"`
	Events     []results.Event     `json:"events"`
	Checks     []results.Check     `json:"checks"`
	Thresholds []results.Threshold `json:"thresholds"`
	Health     Health              `json:"health"`
	// Seconds are the times of the values in each of the Columns: p99 in milliseconds, counters per second, and gauges.
	// A value is null if it was not measured, or is not known yet.
	Seconds []int                 `json:"seconds"`
	Columns map[string][]*float64 `json:"columns"`
}

func (r *Run) view() *view {
	health := r.health()
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.summary
	v := &view{
		Scenario: s.Scenario, Started: s.Started, Target: s.Target, Devices: s.Devices, Duration: s.Duration, Begun: r.offset != nil, Verdict: s.Verdict,
		Events: s.Events, Checks: s.Checks, Thresholds: s.Thresholds,
		Health: health, Columns: map[string][]*float64{},
	}
	points := r.series.Points
	if len(points) == 0 {
		return v
	}
	// Until the load begins, times are counted from the present. The newest point is left out, since it is still being added up.
	offset := *cmp.Or(r.offset, &points[len(points)-1].Second)
	for _, p := range points[:len(points)-1] {
		v.Seconds = append(v.Seconds, p.Second+r.series.Step-offset)
		add := func(name string, value float64, known bool) {
			v.Columns[name] = append(v.Columns[name], map[bool]*float64{true: &value}[known])
		}
		for _, m := range measures {
			add(string(m), float64(max(p.Latency[m].Percentile(99).Microseconds(), 1))/1000, len(p.Latency[m]) > 0)
		}
		for _, c := range counters {
			add(string(c), float64(p.Counts[c])/float64(r.series.Step), p.Counts[c] > 0 || s.Verdict != "" || !c.Spec().Inferred)
		}
		for _, g := range gauges {
			value, read := p.Gauges[g]
			add(string(g), value, read)
		}
	}
	return v
}
