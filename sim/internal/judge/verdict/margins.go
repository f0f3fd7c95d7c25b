package verdict

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
)

// Margins says how close a judged run came to each service level of its scenario, and to each threshold that has a maximum.
// They decide nothing: a check holds each frame to its level, and allows for what the run did to its devices.
func Margins(r *results.Result, s scenarios.Scenario) results.Margins {
	all, levels := results.Margins{}, s.Levels()
	latency := func(limit time.Duration, percentile float64, in narrowed, of ...results.Measure) results.Margin {
		m := results.Margin{Limit: millis(float64(limit)), Unit: results.InMillis}
		for _, measure := range of {
			h := r.Measurements.Histograms[in.measure(measure)]
			if took := millis(float64(h.Percentile(percentile))); h.Count() > 0 && (m.Measured == nil || took > *m.Measured) {
				m.Measured, m.Of = &took, measure
			}
		}
		return m
	}
	// Early releases held a run to no service level.
	if slices.ContainsFunc(r.Summary.Checks, func(c results.Check) bool { return c.Name == results.ServiceIsTimely }) {
		all = results.Margins{
			results.AckLevel:      latency(levels.Ack.D(), 99, wholeRun, results.Ack),
			results.DeliveryLevel: latency(levels.Delivery.D(), 99, wholeRun, results.HeldTo(results.DeliveryLevel)...),
			results.WorstLevel:    latency(levels.Worst.D(), 100, wholeRun, results.HeldTo(results.AckLevel, results.DeliveryLevel)...),
			results.BeatLevel:     latency(levels.Beat.D(), 100, wholeRun, results.HeldTo(results.BeatLevel)...),
			results.SoundLevel:    latency(levels.Sound.D(), 99, wholeRun, results.HeldTo(results.SoundLevel)...),
			results.ReturnLevel:   {Limit: millis(float64(levels.Return.D())), Measured: slowestReturn(r.Summary.Events), Unit: results.InMillis},
		}
	}
	for _, t := range thresholdsOf(s, r.Summary) {
		if t.Max == nil || t.Max.Value <= 0 {
			continue
		}
		in := narrowed{event: s.EventNamed(t.During)}
		if f := t.Figure; f.Measure != "" {
			all[figureOf(t)] = latency(time.Duration(t.Max.Value), f.Percentile, in, f.Measure)
		} else if in.event < len(r.Summary.Events) {
			all[figureOf(t)] = marginOfReading(t, in, r)
		}
	}
	return all
}

func millis(nanoseconds float64) float64 { return nanoseconds / float64(time.Millisecond) }

// slowestReturn is in milliseconds, and nil if devices were never seen to be back from a fault.
func slowestReturn(events []results.Event) (slowest *float64) {
	for _, e := range events {
		if e.Reconnected != nil && (slowest == nil || 1000**e.Reconnected > *slowest) {
			slowest = new(1000 * *e.Reconnected)
		}
	}
	return slowest
}

func marginOfReading(t scenarios.Threshold, in narrowed, r *results.Result) results.Margin {
	unit, per := results.InNumber, 1.0
	switch {
	case t.Max.IsTime:
		unit, per = results.InMillis, float64(time.Millisecond)
	case t.Max.IsSize:
		unit = results.InBytes
	case t.Max.IsShare:
		unit, per = results.InPercent, scenarios.WholeShare/100
	}
	got := reading{value: float64(r.Measurements.Counters[t.Figure.Counter])}
	if t.Figure.Name != "" || t.Max.IsShare {
		got = read(t.Figure, *t.Max, in, r)
	}
	m := results.Margin{Limit: float64(t.Max.Value) / per, Unit: unit}
	if got.missing == "" && (!got.atLeast || got.value > float64(t.Max.Value)) {
		m.Measured = new(got.value / per)
	}
	return m
}
