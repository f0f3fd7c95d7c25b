package plots

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

type point struct{ x, y float64 }

// gap is the y of a point that was not measured. A curve is broken there.
var gap = math.NaN()

// markerSpacing keeps the markers of a dense curve from hiding its line.
const markerSpacing vg.Length = 48

// curve is one entry of a legend. Its points are joined in order, unless it is a scatter.
type curve struct {
	label   string
	pen     pen
	points  []point
	scatter bool
}

// nonZero reports whether the curve has any value but zero.
func (cv curve) nonZero() bool {
	return slices.ContainsFunc(cv.points, func(p point) bool { return math.Abs(p.y) > 0 })
}

// runs are the unbroken stretches of a curve.
func (cv curve) runs(x, y axis) (runs [][]point) {
	start := 0
	for i := range len(cv.points) + 1 {
		if i < len(cv.points) && x.holds(cv.points[i].x) && y.holds(cv.points[i].y) {
			continue
		}
		if i > start {
			runs = append(runs, cv.points[start:i])
		}
		start = i + 1
	}
	return runs
}

// plotters are gonum's line and markers in the curve's pen, with no points yet. A scatter's line has no width.
func (cv curve) plotters() (*plotter.Line, *plotter.Scatter) {
	if cv.scatter {
		return &plotter.Line{}, &plotter.Scatter{GlyphStyle: cv.pen.glyph(largeMarker)}
	}
	return &plotter.Line{LineStyle: cv.pen.line()}, &plotter.Scatter{GlyphStyle: cv.pen.glyph(smallMarker)}
}

// stroke draws one unbroken run. A dense curve gets a marker only once in each markerSpacing. stagger shifts
// those by a share of the spacing, so that curves which coincide each show their own markers.
func (cv curve) stroke(c draw.Canvas, plt *plot.Plot, run []point, stagger float64) {
	const few = 16
	markAll := cv.scatter || len(cv.points) <= few || len(run) == 1
	toX, _ := plt.Transforms(&c)
	slot := func(p point) float64 { return math.Floor(float64(toX(p.x)/markerSpacing) - stagger) }
	line, markers := cv.plotters()
	for i, p := range run {
		at := plotter.XY{X: p.x, Y: p.y}
		line.XYs = append(line.XYs, at)
		if markAll || slot(p) != slot(run[max(i-1, 0)]) {
			markers.XYs = append(markers.XYs, at)
		}
	}
	line.Plot(c, plt)
	markers.Plot(c, plt)
}

// drawSwatch fills a legend's swatch with a sample of the curve.
func (cv curve) drawSwatch(c draw.Canvas) {
	line, markers := cv.plotters()
	line.Thumbnail(&c)
	markers.Thumbnail(&c)
}
