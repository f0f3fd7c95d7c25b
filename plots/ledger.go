package plots

import (
	"cmp"
	"math"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
)

func ledgerPlot(t timeline) picture {
	rate := func(label string, p pen, count func(results.Balance) int64) curve {
		return t.during(label, p, func(s results.Sample) float64 { return float64(count(s.Debts)) / float64(t.Step) })
	}
	y := axis{label: "per second"}
	return t.over(figure{
		name: "ledger", title: "The ledger over time",
		caption: "A debt is one frame that the relay owes one device. Each is drawn when it ended, " +
			"which for one that never came is some seconds after it was due.",
		absent: "this result has no debts by the second",
		panels: unlessIdle(
			panel{title: "In time", y: y, curves: []curve{
				rate("newly owed", blackPen, func(b results.Balance) int64 { return b.Owed }), rate("paid", bluePen, func(b results.Balance) int64 { return b.Paid }),
			}},
			panel{title: "Excused", y: y, height: lowPanel, curves: []curve{rate("released", greenPen, func(b results.Balance) int64 { return b.Released })}},
			panel{title: "Held against the relay", y: y, curves: []curve{
				rate("late", orangePen, func(b results.Balance) int64 { return b.Late }), rate("broken", vermilionPen, func(b results.Balance) int64 { return b.Broken }),
			}},
		),
	}).picture()
}

func waitsPlot(t timeline) picture {
	f := t.over(figure{
		name: "waits", title: "How long each reader waited",
		caption: "Each row is one reader, or the worst off among a few neighbours, so a starved few show as a streak. " +
			"A wait counts while its reader is connected. Probes, excused losses, and frames from senders under a fault are left out.",
		absent: "this result has no waits by reader",
	})
	readers := t.devicesIn(func(s results.Sample) map[int]float64 { return s.Waits })
	if len(readers) == 0 {
		return f.picture()
	}
	heat := heatMap{rows: len(readers), key: [...]string{"10 s", "1 s", "100 ms or less", "none"}}
	// A wait is recorded in the second in which it ends. Going backwards in time, each earlier second shows how much of it had passed by then.
	waited := make([]float64, len(readers))
	for _, s := range slices.Backward(t.Points) {
		column := heatColumn{from: float64(s.Second), to: float64(s.Second + t.Step), shares: make([]float64, len(readers))}
		for row, reader := range readers {
			waited[row], column.shares[row] = max(waited[row]-1000*float64(t.Step), s.Waits[reader]), gap
			if waited[row] > 0 {
				column.shares[row] = 1 - math.Log10(waited[row]/100)/2
			}
		}
		heat.columns = append(heat.columns, column)
	}
	f.panels = []panel{{title: "Longest wait for an ack, an envelope or a beat", y: deviceAxis(readers), heat: &heat, height: 200}}
	return f.picture()
}

// loadPlot sets each second's latency against what the relay came to owe in it.
func loadPlot(t timeline, duration float64) picture {
	f := figure{
		name: "load", title: "Latency against load", x: axis{label: "frames newly owed, per second"},
		caption: "Each point is one second of the load. The knee is the least load from which most seconds were three times as slow as the lightest ones, " +
			"and slower by 20 ms. To find a relay's limit, use wealdsim capacity.",
		absent: "the load never came to twice its usual level, or too little was timed",
	}
	seconds := curve{label: "p99 of envelopes and beats", pen: bluePen, scatter: true}
	for _, s := range t.Points {
		ms := millis(results.Histogram(nil).Merge(s.Latency[results.Delivery]).Merge(s.Latency[results.Beat]), 99)
		if s.Second >= 0 && float64(s.Second) < duration && s.Debts.Owed > 0 && ms > 0 {
			seconds.points = append(seconds.points, point{float64(s.Debts.Owed) / float64(t.Step), ms})
		}
	}
	slices.SortFunc(seconds.points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	timed := results.Delivery
	if t.margins[results.DeliveryLevel].Measured == nil {
		timed = results.Beat
	}
	n, level := len(seconds.points), t.margins.InForce(timed)
	overloaded := n >= 10 && level > 0 && t.margins[string(timed)].Used() > 1 && lightest(seconds.points) > level
	if n < 10 || (!overloaded && seconds.points[n-kneeSeconds].x < 2*seconds.points[n/4].x) {
		return f.picture()
	}
	title := "No knee within this load"
	if at, found := knee(seconds.points); overloaded {
		title = "Overloaded throughout"
		f.caption = "Each point is one second of the load. Even the lightest seconds were too slow, so this run shows no knee. To find one, use wealdsim capacity."
	} else if found {
		title, f.bands = "Latency", []band{{from: at, to: at, label: "knee at " + words.Count(int64(at)), ink: purple}}
	}
	f.panels = []panel{panel{title: title, y: latencyAxis, height: 2 * panelHeight, curves: []curve{seconds}}.withLevels(t.margins, timed)}
	return f.picture()
}

// kneeSeconds is how many seconds it takes to show a knee.
const kneeSeconds = 3

// lightest is the median latency of the lightest third of the points, which must be in the order of their load.
func lightest(points []point) float64 {
	var light []float64
	for _, p := range points[:len(points)/3] {
		light = append(light, p.y)
	}
	slices.Sort(light)
	return light[len(light)/2]
}

// knee finds the least load from which most points are much slower than the lightest third. The points must be in the order of their load.
func knee(points []point) (load float64, found bool) {
	usual, slow := lightest(points), 0
	for i, p := range slices.Backward(points[len(points)/3:]) {
		if p.y > max(3*usual, usual+20) {
			if slow++; slow >= kneeSeconds && 4*slow >= 3*(len(points)-len(points)/3-i) {
				load, found = p.x, true
			}
		}
	}
	return load, found
}
