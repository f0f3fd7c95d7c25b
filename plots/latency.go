package plots

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"

	"wealdsim/internal/words"
	"wealdsim/results"
)

var latencyAxis = axis{label: "ms (log scale)", log: true}

func latencyPlot(t timeline) picture {
	f := figure{
		name: "latency", title: "Latency over time", sameY: true,
		caption: "Lower is better. What is allowed holds for the whole run, so one second may lie above it. " +
			"Where p99 only follows the generator's own lag, the delay may not be the relay's.",
		absent: "nothing was acknowledged or delivered",
	}
	lag := t.percentile("generator lag p99", blackPen, results.Lag, 99)
	for _, j := range results.MainLatencies() {
		impaired := j.Measure.In(results.Impaired)
		p := panel{title: j.Label, y: latencyAxis, curves: []curve{
			t.percentile("p50", bluePen, j.Measure, 50),
			t.percentile("p99", vermilionPen, j.Measure, 99),
			t.percentile("p50, devices under an injected fault", greenPen, impaired, 50),
			t.percentile("p99, devices under an injected fault", purplePen, impaired, 99),
		}}
		if slices.ContainsFunc(p.curves, curve.nonZero) {
			p.curves = append(p.curves, lag)
			f.panels = append(f.panels, p.withLevels(t.margins, j.Measure))
		}
	}
	return t.over(f).picture()
}

// tailSamples is how many samples must lie beyond a percentile for it to be drawn.
const tailSamples = 5

func percentilesPlot(histograms map[results.Measure]results.Histogram, margins results.Margins) picture {
	f := figure{
		name: "percentiles", title: "Latency by percentile", sameY: true,
		caption: fmt.Sprintf("The further right, the rarer the delay; curves that stay together mean that the load did no harm. "+
			"Each ends where fewer than %d samples lie beyond it.", tailSamples),
		absent: "there are too few samples for any percentile",
		// The x of a percentile is n, where one sample in n is slower.
		x: axis{label: "percentile (% of samples no slower than the curve)", log: true, min: 1.8, max: 110},
	}
	for _, t := range []struct {
		oneIn float64
		label string
	}{{2, "50"}, {4, "75"}, {10, "90"}, {20, "95"}, {100, "99"}, {1e3, "99.9"}, {1e4, "99.99"}, {1e5, "99.999"}} {
		f.x.ticks = append(f.x.ticks, plot.Tick{Value: t.oneIn, Label: t.label})
	}
	loaded, label := results.Busy, "during events"
	for _, j := range results.MainLatencies() {
		if histograms[j.Measure.In(results.Burst)].Count() > 0 {
			loaded, label = results.Burst, "in a beat burst"
		}
	}
	for _, j := range results.MainLatencies() {
		p := panel{title: j.Label, y: latencyAxis, curves: []curve{
			distribution("calm", bluePen, histograms[j.Measure.In(results.Calm)]),
			distribution(label, vermilionPen, histograms[j.Measure.In(loaded)]),
		}}
		for _, cv := range p.curves {
			if n := len(cv.points); n > 0 {
				f.x.max = max(f.x.max, 1.1*cv.points[n-1].x)
			}
		}
		f.panels = append(f.panels, p.withLevels(margins, j.Measure))
	}
	return f.picture()
}

func distribution(label string, p pen, h results.Histogram) curve {
	const perDecade, decades = 20, 5
	cv := curve{label: fmt.Sprintf("%s (%s samples)", label, words.Count(h.Count())), pen: p}
	for i := perDecade * 3 / 10; i <= perDecade*decades; i++ {
		oneIn := max(2, math.Pow(10, float64(i)/perDecade))
		if float64(h.Count()) < tailSamples*oneIn {
			break
		}
		cv.points = append(cv.points, point{oneIn, millis(h, 100-100/oneIn)})
	}
	return cv
}
