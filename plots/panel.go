package plots

import (
	"cmp"

	"gonum.org/v1/plot"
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
	dataWidth             = pictureWidth - 2*margin - leftGutter - rightGutter
)

// panel is one y axis of a figure, under a line that holds its title and legend.
type panel struct {
	title  string
	y      axis
	curves []curve
	heat   *heatMap  // in place of curves
	height vg.Length // of the data area, if not panelHeight
}

func (p panel) dataHeight() vg.Length { return cmp.Or(p.height, panelHeight) }

// legend places each curve's entry, from the top left corner, and returns the height of them all.
func (p panel) legend() (places []vg.Point, height vg.Length) {
	const space = 14
	at := vg.Point{X: headingFont.width(p.title) + space, Y: -legendHeight / 2}
	for _, cv := range p.curves {
		width := swatchWidth + 4 + labelFont.width(legendLabel(cv))
		if at.X+width > dataWidth {
			at = vg.Point{Y: at.Y - legendHeight}
		}
		places = append(places, at)
		at.X += width + space
	}
	return places, legendHeight/2 - at.Y + 2
}

func legendLabel(cv curve) string { return labelFont.shorten(cv.label, dataWidth-swatchWidth-4) }

func (p panel) drawLegend(c draw.Canvas, corner vg.Point) {
	headingFont.write(c, corner.Add(vg.Point{Y: -legendHeight / 2}), p.title)
	if p.heat != nil {
		drawHeatKey(c, corner.Add(vg.Point{X: dataWidth, Y: -legendHeight / 2}))
	}
	places, _ := p.legend()
	for i, cv := range p.curves {
		at, radius := corner.Add(places[i]), largeMarker
		if !cv.scatter {
			c.StrokeLine2(cv.pen.line(), at.X, at.Y, at.X+swatchWidth, at.Y)
			radius = smallMarker
		}
		cv.pen.mark(c, at.Add(vg.Point{X: swatchWidth / 2}), radius)
		labelFont.write(c, at.Add(vg.Point{X: swatchWidth + 4}), legendLabel(cv))
	}
}

// draw puts the data in exactly that area, and the axes around it.
func (p panel) draw(area draw.Canvas, x axis, bands []band) {
	plt := plot.New()
	plt.BackgroundColor = nil
	x.apply(&plt.X, 12)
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

// layers is the gonum plotter of a panel's data area.
type layers struct {
	panel
	x     axis
	bands []band
}

// Plot draws from back to front.
func (l layers) Plot(c draw.Canvas, plt *plot.Plot) {
	toX, toY := plt.Transforms(&c)
	if l.heat != nil {
		l.heat.draw(c, l.x)
		// A shade would falsify the colours. Black dashes on white show against every one of them.
		for _, b := range l.bands {
			b.outline(c, hairline(0xff), toX)
			b.outline(c, draw.LineStyle{Color: black, Width: 0.6, Dashes: []vg.Length{3, 3}}, toX)
		}
		return
	}
	shadeBands(c, l.bands, toX)
	for _, t := range plt.Y.Tick.Marker.Ticks(l.y.min, l.y.max) {
		c.StrokeLine2(hairline(0xd4), c.Min.X, toY(t.Value), c.Max.X, toY(t.Value))
	}
	// A curve along an edge must not be clipped for a rounding error.
	c = draw.Crop(c, -0.5, 0.5, -0.5, 0.5)
	for i, cv := range l.curves {
		for _, run := range cv.runs(l.x, l.y) {
			placed := make([]vg.Point, len(run))
			for j, p := range run {
				placed[j] = vg.Point{X: toX(p.x), Y: toY(p.y)}
			}
			cv.stroke(c, placed, float64(i)/float64(len(l.curves)))
		}
	}
}
