package plots

import (
	"fmt"
	"math"

	"gonum.org/v1/plot"

	"wealdsim/results"
)

// Overlay writes plots/overlay.png and .svg into dir: the latencies of two sets of runs, each set's samples taken together.
func Overlay(dir string, base, changed []*results.Result) error {
	g, err := newGallery(dir, base[0].Summary.Modelled())
	if err != nil {
		return err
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
	_, err = g.save(f.picture())
	return err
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
