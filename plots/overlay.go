package plots

import (
	"fmt"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"wealdsim/internal/display"
	"wealdsim/results"
)

// Comparison writes report.html into dir, and plots/overlay.png and .svg: the latencies of two sets of runs, each set's samples taken together.
// Above them, run by run, is whatever kept the comparison from passing. c is nil if the runs were not judged.
func Comparison(dir string, a display.Answer, base, changed []*results.Result, c *results.Comparison) error {
	if len(base) == 0 || len(changed) == 0 {
		return Answer(dir, a)
	}
	f := figure{
		name: "overlay", title: "New against base: " + base[0].Summary.Scenario, absent: "no latency was measured",
		x: axis{label: "percentile", log: true, min: 1.8, max: 1100, ticks: []plot.Tick{
			{Value: 2, Label: "50"}, {Value: 10, Label: "90"}, {Value: 100, Label: "99"}, {Value: 1000, Label: "99.9"},
		}},
	}
	if other := changed[0].Summary.Scenario; other != base[0].Summary.Scenario {
		f.title = "New (" + other + ") against base (" + base[0].Summary.Scenario + ")"
	}
	for _, m := range []results.Measure{results.Ack, results.Delivery, results.Beat} {
		sides := []curve{pooled("base", bluePen, base, m), pooled("new", vermilionPen, changed, m)}
		f.panels = append(f.panels, panel{title: string(m), y: latencyAxis, curves: sides})
	}
	f.caption = "The further right, the rarer the delay. Whatever kept the comparison from passing is drawn above, run by run."
	return writeAnswer(dir, a, above(runByRun(c), f.picture()))
}

// runByRun draws the faults and gates that are worse. If none is, and the comparison did not pass, it draws those that are in doubt.
func runByRun(c *results.Comparison) picture {
	f := figure{absent: "nothing failed", x: axis{label: "run, of those that gave a value", whole: true}}
	if c == nil || c.Verdict == results.Pass {
		return f.picture()
	}
	lead, runs := results.Undecided, 0
	if c.Verdict == results.Fail {
		lead = results.Worse
	}
	add := func(p panel, base, changed []float64) {
		p.curves = []curve{eachRun("base", bluePen, base, -0.06), eachRun("new", vermilionPen, changed, 0.06)}
		f.panels, runs = append(f.panels, p), max(runs, len(base), len(changed))
	}
	outcomes := axis{min: -0.4, max: 2.4, ticks: []plot.Tick{{Value: 0, Label: "no"}, {Value: 1, Label: "unknown"}, {Value: 2, Label: "yes"}}}
	for _, fault := range c.Faults {
		if fault.Verdict == lead {
			add(panel{title: fmt.Sprintf("Failed: %s (%s)", fault.Name, lead), y: outcomes, height: 60}, levels(fault.Base), levels(fault.New))
		}
	}
	for _, g := range c.Figures {
		if g.Gates && (g.Verdict == lead || (g.Clouded && lead == results.Undecided)) {
			title := fmt.Sprintf("%s is %s: %+.1f%% (%+.1f%% to %+.1f%%)", g.Name, lead, 100*g.Change, 100*g.Low, 100*max(g.High, g.CouldHide))
			add(panel{title: title, y: axis{label: g.Unit}}, g.Base, g.New)
		}
	}
	f.x.min, f.x.max = 0.5, float64(runs)+0.5
	return f.picture()
}

func levels(runs []results.Verdict) (all []float64) {
	for _, v := range runs {
		all = append(all, map[results.Verdict]float64{results.Inconclusive: 1, results.Fail: 2}[v])
	}
	return all
}

// eachRun marks one value for each run, set aside by shift so that equal values of both sides can be seen.
func eachRun(side string, p pen, values []float64, shift float64) curve {
	cv := curve{label: side, pen: p, scatter: true}
	for i, v := range values {
		cv.points = append(cv.points, point{float64(i+1) + shift, v})
	}
	return cv
}

// above puts top over a picture, under that picture's name and title.
func above(top, pic picture) picture {
	if top.absent != "" {
		return pic
	}
	rest := pic.layOut
	pic.absent, pic.layOut = "", func(width vg.Length) drawing {
		upper, lower := top.layOut(width), drawing{draw: func(draw.Canvas) {}}
		if rest != nil {
			lower = rest(width)
		}
		return drawing{upper.height + margin + lower.height, func(c draw.Canvas) {
			upper.draw(c)
			lower.draw(draw.Crop(c, 0, 0, 0, -upper.height-margin))
		}}
	}
	return pic
}

// pooled is the distribution of all the runs' samples. At each x it gives the latency that one sample in x exceeds,
// and it ends where there are too few samples to say.
func pooled(side string, p pen, runs []*results.Result, m results.Measure) curve {
	var all results.Histogram
	for _, r := range runs {
		all = all.Merge(r.Measurements.Histograms[m])
	}
	cv := curve{label: fmt.Sprintf("%s, %d runs", side, len(runs)), pen: p}
	for x := 2.0; x <= math.Min(1000, float64(all.Count())); x *= 1.15 {
		cv.points = append(cv.points, point{x, all.Percentile(100-100/x).Seconds() * 1000})
	}
	return cv
}
