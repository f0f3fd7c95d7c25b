package plots

import (
	"cmp"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	panelHeight  vg.Length = 110
	legendHeight vg.Length = 16
	swatchWidth  vg.Length = 24
	// Data areas lie this far inside the picture's margins, to leave room for ticks and their labels.
	leftGutter  vg.Length = 58
	rightGutter vg.Length = 14
)

func dataWidth(picture vg.Length) vg.Length { return picture - 2*margin - leftGutter - rightGutter }

// panel is one y axis of a figure, under a line that holds its title and legend.
type panel struct {
	title  string
	y      axis
	curves []curve
	heat   *heatMap  // in place of curves
	height vg.Length // of the data area, if not panelHeight
	width  vg.Length // of the data area, once it is laid out
}

func (p panel) dataHeight() vg.Length { return cmp.Or(p.height, panelHeight) }

// legend places each curve's entry, from the top left corner, and returns the height of them all.
func (p panel) legend() (places []vg.Point, height vg.Length) {
	const space = 14
	at := vg.Point{X: headingFont.width(p.title) + space, Y: -legendHeight / 2}
	if p.heat != nil {
		return nil, 2*legendHeight + 2 // its key has a line of its own
	}
	for _, cv := range p.curves {
		width := swatchWidth + 4 + labelFont.width(p.legendLabel(cv))
		if at.X+width > p.width {
			at = vg.Point{Y: at.Y - legendHeight}
		}
		places = append(places, at)
		at.X += width + space
	}
	return places, legendHeight/2 - at.Y + 2
}

func (p panel) legendLabel(cv curve) string {
	return labelFont.shorten(cv.label, p.width-swatchWidth-4)
}

func (p panel) drawLegend(c draw.Canvas, corner vg.Point) {
	headingFont.write(c, corner.Add(vg.Point{Y: -legendHeight / 2}), headingFont.shorten(p.title, p.width+rightGutter))
	if p.heat != nil {
		p.heat.drawKey(c, corner.Add(vg.Point{X: p.width, Y: -3 * legendHeight / 2}))
	}
	places, _ := p.legend()
	for i, cv := range p.curves {
		at := corner.Add(places[i])
		cv.drawSwatch(draw.Canvas{Canvas: c.Canvas, Rectangle: box(at.X, at.Y-legendHeight/2, at.X+swatchWidth, at.Y+legendHeight/2)})
		labelFont.write(c, at.Add(vg.Point{X: swatchWidth + 4}), p.legendLabel(cv))
	}
}

// draw puts the data in exactly that area, and the axes around it.
func (p panel) draw(area draw.Canvas, x axis, bands []band) {
	plt := plot.New()
	plt.BackgroundColor = nil
	x.apply(&plt.X, float64(p.width/52))
	p.y.apply(&plt.Y, float64(p.dataHeight()/24))
	plt.Add(layers{p, x, bands})

	// gonum takes the axes out of the canvas that it is given, by an amount that depends a little on its size.
	outer := area
	for range 3 {
		got := plt.DataCanvas(outer)
		outer.Min, outer.Max = outer.Min.Add(area.Min.Sub(got.Min)), outer.Max.Add(area.Max.Sub(got.Max))
	}
	plt.Draw(outer)
}

// layers is the gonum plotter of a panel's data area. It calls the plotters of the curves itself, because a plot
// that is given them shrinks its data area to fit their markers, and stacked panels would then not line up.
type layers struct {
	panel
	x     axis
	bands []band
}

// Plot draws from back to front.
func (l layers) Plot(c draw.Canvas, plt *plot.Plot) {
	toX, _ := plt.Transforms(&c)
	if l.heat != nil {
		l.heat.draw(c, l.x)
		// Shading a band would change the colours of the map, so its edges are dashed in black and white.
		for _, b := range l.bands {
			b.outline(c, hairline(0xff), toX)
			b.outline(c, draw.LineStyle{Color: black, Width: 0.6, Dashes: []vg.Length{3, 3}}, toX)
		}
		return
	}
	shadeBands(c, l.bands, toX)
	grid := plotter.Grid{Horizontal: hairline(0xd4)}
	grid.Plot(c, plt)
	// This much more room keeps a curve along an edge from being clipped for a rounding error.
	const slack = 0.01
	c = draw.Crop(c, -slack, slack, -slack, slack)
	for i, cv := range l.curves {
		for _, run := range cv.runs(l.x, l.y) {
			cv.stroke(c, plt, run, float64(i)/float64(len(l.curves)))
		}
	}
}
