package plots

import (
	"cmp"
	"path/filepath"
	"slices"

	"wealdsim/internal/terminal"
	"wealdsim/internal/words"
	"wealdsim/results"
)

// capacityPage is what page/capacity.html shows.
type capacityPage struct {
	*results.Capacity
	Modelled bool
	Plots    []exhibit
	Tables   []table
}

// Capacity writes report.html and plots/ into the folder of a capacity search.
func Capacity(dir string, c *results.Capacity) error {
	page := capacityPage{Capacity: c, Modelled: c.Engine == results.VirtualEngine}
	g, err := newGallery(dir, page.Modelled)
	if err != nil {
		return err
	}
	for _, f := range capacityFigures(c) {
		plot, err := g.save(f.picture())
		if err != nil {
			return err
		}
		page.Plots = append(page.Plots, plot)
	}
	add := func(title string, rows [][]string) {
		page.Tables = append(page.Tables, table{Title: title, Modelled: page.Modelled, Head: rows[0], Rows: rows[1:]})
	}
	if add("Trials, in order", terminal.TrialRows(c)); c.Costs != nil {
		add("Fitted costs", terminal.CostRows(c.Costs))
	}
	return writePage(filepath.Join(dir, "report.html"), "capacity.html", page)
}

func capacityFigures(c *results.Capacity) []figure {
	trials := slices.SortedStableFunc(slices.Values(c.Trials), func(a, b results.Trial) int { return cmp.Compare(a.Load, b.Load) })
	// Zero is a figure that was not measured.
	along := func(label string, p pen, y func(results.Trial) float64) curve {
		cv := curve{label: label, pen: p}
		for _, t := range trials {
			if v := y(t); v > 0 {
				cv.points = append(cv.points, point{t.Load, v})
			}
		}
		return cv
	}
	ms := func(v *float64) float64 { return *cmp.Or(v, new(0.0)) }
	usage := func(title, unit string, y func(results.Usage, results.Trial) float64) panel {
		of := func(u func(results.Trial) *results.Usage) func(results.Trial) float64 {
			return func(t results.Trial) float64 { return y(*cmp.Or(u(t), &results.Usage{}), t) }
		}
		return panel{title: title, y: axis{label: unit}, curves: []curve{
			along("relay", bluePen, of(func(t results.Trial) *results.Usage { return t.Relay })),
			along("database", vermilionPen, of(func(t results.Trial) *results.Usage { return t.Database })),
			along("generator", blackPen, of(func(t results.Trial) *results.Usage { return &t.Own })),
		}}
	}
	broke := along("did not hold", orangePen, func(t results.Trial) float64 {
		if t.Verdict == results.Pass {
			return 0
		}
		return ms(t.Ack.P99)
	})
	broke.scatter = true
	latency := panel{title: "Latency", y: latencyAxis, height: 2 * panelHeight, curves: []curve{
		along("ack p50", greenPen, func(t results.Trial) float64 { return ms(t.Ack.P50) }),
		along("ack p99", bluePen, func(t results.Trial) float64 { return ms(t.Ack.P99) }),
		along("delivery p99", vermilionPen, func(t results.Trial) float64 { return ms(t.Delivery.P99) }),
		broke,
	}}
	x := axis{label: c.Unit}
	return []figure{{
		name: "latency", title: "Latency against load", x: x, panels: []panel{withKnee(latency, c)},
		caption: "Each point is one trial. Left of the knee every check and threshold held.", absent: "no trial measured a latency",
	}, {
		name: "resources", title: "CPU and memory against load", x: x,
		caption: "CPU is the mean of a trial, and memory its peak.", absent: "no process was sampled",
		panels: []panel{
			withKnee(usage("CPU", "cores", func(u results.Usage, t results.Trial) float64 { return u.CPUSeconds / max(t.Seconds, 1) }), c),
			withKnee(usage("Resident memory", "MiB", func(u results.Usage, _ results.Trial) float64 { return float64(u.PeakRSS) / (1 << 20) }), c),
		},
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
