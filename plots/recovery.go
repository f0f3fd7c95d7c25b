package plots

import (
	"math"
	"slices"

	"wealdsim/results"
)

func recoveryPlot(t timeline, devices int) picture {
	f := t.over(figure{
		name: "recovery", title: "Recovery after faults",
		caption: "After each fault, both shares should return to where they were and outboxes should empty. " +
			"A fault with no marker in its lane was not seen to recover.",
		absent: "no fault was injected",
	})
	if !slices.ContainsFunc(t.events, func(e results.Event) bool { return e.Fault && !e.NotReached }) {
		return f.picture()
	}
	ready := t.reading("online and caught up", bluePen, func(s results.Sample) float64 {
		return 100 * (gauge(s, results.Online) - s.Gauges[results.CatchingUp]) / float64(devices)
	})
	shown := t.reading("connected colleagues shown as present", bluePen, func(s results.Sample) float64 {
		return 100 * gauge(s, results.RosterPairsShown) / gauge(s, results.RosterPairs)
	})
	back := curve{label: "back after a fault", pen: vermilionPen, scatter: true}
	full := curve{label: "rosters full after a fault", pen: greenPen, scatter: true}
	f.bands = t.bands(func(e results.Event) (band, bool) {
		b := eventBand(e)
		note := func(after *float64, marks *curve, on curve) {
			if after != nil {
				b.marks = append(b.marks, mark{e.End + *after, marks.pen})
				marks.points = append(marks.points, point{e.End + *after, valueAt(on, e.End+*after)})
			}
		}
		note(e.Reconnected, &back, ready)
		note(e.RosterFull, &full, shown)
		return b, e.Fault || e.Name != ""
	})
	f.absent = "the run ended before anything was sampled"
	f.panels = []panel{
		{title: "Devices", y: axis{label: "% of devices"}, curves: []curve{ready, back}},
		{title: "Rosters", y: axis{label: "% of pairs"}, curves: []curve{shown, full}},
		{title: "Outboxes", y: axis{label: "envelopes", whole: true}, curves: []curve{
			t.level("waiting for an ack", purplePen, results.Outbox, 1),
		}},
	}
	return f.picture()
}

// valueAt is the y of the point nearest to x.
func valueAt(cv curve, x float64) float64 {
	y, nearest := gap, math.Inf(1)
	for _, p := range cv.points {
		if d := math.Abs(p.x - x); d < nearest {
			y, nearest = p.y, d
		}
	}
	return y
}
