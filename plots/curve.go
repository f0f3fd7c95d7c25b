package plots

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

type point struct{ x, y float64 }

// gap is a y that breaks a curve.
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

// stroke draws one run. Its markers are put off by a share of the spacing,
// so that curves which coincide each show their own.
func (cv curve) stroke(c draw.Canvas, run []vg.Point, stagger float64) {
	radius := largeMarker
	if !cv.scatter {
		c.StrokeLines(cv.pen.line(), c.ClipLinesXY(run)...)
		radius = smallMarker
	}
	const few = 16
	sparse := cv.scatter || len(cv.points) <= few || len(run) == 1
	slot := func(at vg.Point) float64 { return math.Floor(float64(at.X/markerSpacing) - stagger) }
	for i, at := range run {
		if c.Contains(at) && (sparse || slot(at) != slot(run[max(i-1, 0)])) {
			cv.pen.mark(c, at, radius)
		}
	}
}
