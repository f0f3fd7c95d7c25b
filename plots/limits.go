package plots

import (
	"image/color"
	"math"
	"slices"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
	"wealdsim/results"
)

// This file draws what was allowed beside what was measured.

// limitPen has no marker, since a limit is no measurement.
var limitPen = pen{ink: black}

// withLimit adds a flat line as wide as the panel's curves. It adds none at zero, or to a panel that shows nothing.
func (p panel) withLimit(label string, with pen, y float64) panel {
	var xs []float64
	for _, cv := range p.curves {
		drawn := cv.nonZero()
		for _, pt := range cv.points {
			if drawn && !math.IsNaN(pt.x) {
				xs = append(xs, pt.x)
			}
		}
	}
	if y > 0 && len(xs) > 0 {
		p.curves = append(slices.Clip(p.curves), curve{label: label, pen: with, points: []point{{slices.Min(xs), y}, {slices.Max(xs), y}}})
	}
	return p
}

// withLevels adds the limit in force on each of those latencies. Those that have the same one share a line.
func (p panel) withLevels(all results.Margins, of ...results.Measure) panel {
	for i, m := range of {
		ms := all.InForce(m)
		switch label := "allowed: " + display.Limit(ms, results.InMillis); {
		case ms == all.InForce(of[0]) && i > 0:
		case ms == all.InForce(of[len(of)-1]) && i == 0:
			p = p.withLimit(label, limitPen, ms)
		default:
			p = p.withLimit(string(m)+" "+label, pen{ink: [...]color.RGBA{black, grey}[i%2]}, ms)
		}
	}
	return p
}

// withCores adds the cores that the stack had, if the run knows them.
func (p panel) withCores(s results.Summary) panel {
	cores, shared := s.StackCores()
	if shared {
		return p.withLimit("cores, shared with the generator: "+words.Number(cores), limitPen, cores)
	}
	return p.withLimit("the stack's cores: "+words.Number(cores), limitPen, cores)
}
