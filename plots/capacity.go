package plots

import (
	"cmp"
	"slices"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
	"wealdsim/results"
)

// Capacity writes report.html and plots/ into the folder of a capacity search.
func Capacity(dir string, c *results.Capacity) error {
	var pictures []picture
	for _, f := range capacityFigures(c) {
		pictures = append(pictures, f.picture())
	}
	return writeAnswer(dir, display.OfCapacity(c), pictures...)
}

// byLoad are a search's trials, from the least load to the greatest.
type byLoad []results.Trial

// curve has a point for each trial in which y was measured, which is where it is above zero.
func (trials byLoad) curve(label string, p pen, y func(results.Trial) float64) curve {
	cv := curve{label: label, pen: p}
	for _, t := range trials {
		if v := y(t); v > 0 {
			cv.points = append(cv.points, point{t.Load, v})
		}
	}
	return cv
}

func (trials byLoad) latencyPanel() panel {
	ms := func(v *float64) float64 { return *cmp.Or(v, new(0.0)) }
	marked := func(label string, p pen, verdict results.Verdict) curve {
		some := slices.DeleteFunc(slices.Clone(trials), func(t results.Trial) bool { return t.Verdict != verdict })
		cv := some.curve(label, p, func(t results.Trial) float64 { return ms(t.Ack.P99) })
		cv.scatter = true
		return cv
	}
	return panel{title: "Latency", y: latencyAxis, height: 2 * panelHeight, curves: []curve{
		trials.curve("ack p50", greenPen, func(t results.Trial) float64 { return ms(t.Ack.P50) }),
		trials.curve("ack p99", bluePen, func(t results.Trial) float64 { return ms(t.Ack.P99) }),
		trials.curve("delivery p99", orangePen, func(t results.Trial) float64 { return ms(t.Delivery.P99) }),
		marked("did not hold", vermilionPen, results.Fail),
		marked("inconclusive", blackPen, results.Inconclusive),
	}}
}

// usagePanel has a curve for each process. y takes what the process used, and the trial's length in seconds.
func (trials byLoad) usagePanel(title, unit string, y func(u results.Usage, seconds float64) float64) panel {
	of := func(u *results.Usage, t results.Trial) float64 { return y(*cmp.Or(u, &results.Usage{}), t.Seconds) }
	return panel{title: title, y: axis{label: unit}, curves: []curve{
		trials.curve("relay", bluePen, func(t results.Trial) float64 { return of(t.Relay, t) }),
		trials.curve("database", vermilionPen, func(t results.Trial) float64 { return of(t.Database, t) }),
		trials.curve("proxy", greenPen, func(t results.Trial) float64 { return of(t.Proxy, t) }),
		trials.curve("generator", blackPen, func(t results.Trial) float64 { return of(&t.Own, t) }),
	}}
}

func capacityFigures(c *results.Capacity) []figure {
	trials := byLoad(slices.Clone(c.Trials))
	slices.SortStableFunc(trials, func(a, b results.Trial) int { return cmp.Compare(a.Load, b.Load) })
	cpu := trials.usagePanel("CPU", "cores", func(u results.Usage, seconds float64) float64 { return u.CPUSeconds / max(seconds, 1) })
	memory := trials.usagePanel("Resident memory", "MiB", func(u results.Usage, _ float64) float64 {
		return float64(u.PeakRSS) / (1 << 20)
	})
	latency := trials.latencyPanel()
	if slices.ContainsFunc(trials, func(t results.Trial) bool { return t.Database != nil || t.Proxy != nil }) {
		cpu.curves = append(cpu.curves, trials.curve("the whole stack", orangePen, results.Trial.Cores))
	}
	if c.Edge != nil {
		latency, cpu = latency.withLevels(c.Edge.Margins, results.Ack, results.Delivery), cpu.withCores(*c.Edge)
	}
	x := axis{label: c.Unit}
	if n := len(trials); n > 0 {
		x.min, x.max = 0.9*trials[0].Load, 1.05*trials[n-1].Load
	}
	return []figure{{
		name: "latency", title: "Latency against load", x: x, panels: []panel{withKnee(latency, c)},
		caption: "Each point is one trial. Left of the knee every check and threshold held.", absent: "no trial measured a latency",
	}, {
		name: "resources", title: "CPU and memory against load", x: x, panels: []panel{withKnee(cpu, c), withKnee(memory, c)},
		caption: "CPU is the mean of a trial, and memory its peak.", absent: "no process was sampled",
	}}
}

// withKnee adds an upright line at the greatest load that held.
func withKnee(p panel, c *results.Capacity) panel {
	var ys []float64
	for _, cv := range p.curves {
		for _, pt := range cv.points {
			ys = append(ys, pt.y)
		}
	}
	if len(ys) == 0 || c.MaxLoad == 0 {
		return p
	}
	label := "knee at "
	if c.AtLeast {
		label = "held up to "
	}
	line := []point{{c.MaxLoad, slices.Min(ys)}, {c.MaxLoad, slices.Max(ys)}}
	p.curves = append(p.curves, curve{label: label + words.Number(c.MaxLoad), pen: purplePen, points: line})
	return p
}
