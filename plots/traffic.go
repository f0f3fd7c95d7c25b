package plots

import (
	"slices"

	"wealdsim/results"
)

// lowPanel is the height of a panel that only says when something happened.
const lowPanel = 60

// unlessIdle returns no panels if all their curves are zero throughout.
func unlessIdle(panels ...panel) []panel {
	for _, p := range panels {
		if slices.ContainsFunc(p.curves, curve.nonZero) {
			return panels
		}
	}
	return nil
}

var pens = map[results.Ink]pen{"blue": bluePen, "green": greenPen, "orange": orangePen, "purple": purplePen, "red": vermilionPen}

// trafficPlots draws each kind of traffic as it declares. A run that had none of a kind gets no word of it, unless it is an everyday one.
func trafficPlots(t timeline) (pictures []picture) {
	for _, k := range results.Kinds() {
		var panels []panel
		for _, p := range k.Chart.Panels {
			panels = append(panels, t.panel(p))
		}
		if panels = unlessIdle(panels...); panels != nil || k.Everyday {
			f := figure{name: k.Name, title: k.Chart.Title, caption: k.Chart.Caption, absent: k.Chart.Absent, panels: panels}
			pictures = append(pictures, t.over(f).picture())
		}
	}
	return pictures
}

func (t timeline) panel(p results.Panel) panel {
	if m := p.Latency; m != "" {
		return panel{title: p.Title, y: latencyAxis, curves: []curve{t.percentile("p50", bluePen, m, 50), t.percentile("p99", vermilionPen, m, 99)}}.
			withLevels(t.margins, m)
	}
	if c := p.Marks; c.Counter != "" {
		marks := t.occurrences(c.Label, pens[c.Ink], c.Counter)
		if !marks.nonZero() {
			// It is worth seeing that there were none, so the panel stays, with a flat line.
			marks = t.rate("none in this run", blackPen, c.Counter)
		}
		return panel{title: p.Title, y: axis{label: t.perStep(), whole: true}, height: lowPanel, curves: []curve{marks}}
	}
	rates := panel{title: p.Title, y: axis{label: p.Unit + " per second"}}
	for _, c := range p.Rates {
		rates.curves = append(rates.curves, t.rate(c.Label, pens[c.Ink], c.Counter))
	}
	return rates
}

func devicesPlot(t timeline) picture {
	return t.over(figure{
		name: "devices", title: "Connected devices",
		caption: "A dip is devices losing their connection; those catching up are connected and still fetching what they missed.",
		absent:  "no device was seen connected",
		panels: unlessIdle(panel{title: "Devices", y: axis{label: "devices", whole: true}, height: 140, curves: []curve{
			t.level("connected", bluePen, results.Online, 1),
			t.level("of those, catching up", vermilionPen, results.CatchingUp, 1),
		}}),
	}).picture()
}
