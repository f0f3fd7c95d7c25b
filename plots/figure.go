package plots

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The room under a panel for its ticks, and under the last for the label of the x axis.
const (
	tickRoom  vg.Length = 22
	labelRoom vg.Length = 12
)

// figure is panels stacked over one x axis.
type figure struct {
	name, title, caption string
	absent               string // what to say if no panel has data
	x                    axis
	sameY                bool   // all panels have one range, so that they can be compared
	bands                []band // stretches of a linear x axis with a fixed range
	panels               []panel
}

// picture lays the figure out, without the curves and panels that have nothing to show.
func (f figure) picture() picture {
	pic := picture{name: f.name, title: f.title, caption: f.caption}
	f.panels = f.drawable()
	if len(f.panels) == 0 {
		pic.absent = f.absent
		return pic
	}
	f.fitAxes()
	f.bands = visibleBands(f.bands, f.x)
	pic.layOut = func(width vg.Length) drawing {
		laid, lanes := f, packLanes(f.bands, f.x, dataWidth(width))
		laid.panels = slices.Clone(f.panels)
		d := drawing{lanes.height() + labelRoom, func(c draw.Canvas) { laid.draw(c, lanes) }}
		for i := range laid.panels {
			p := &laid.panels[i]
			p.width = lanes.width
			_, legend := p.legend()
			d.height += legend + p.dataHeight() + tickRoom
		}
		return d
	}
	return pic
}

func (f figure) drawable() (panels []panel) {
	for _, p := range f.panels {
		p.curves = slices.DeleteFunc(slices.Clone(p.curves), func(cv curve) bool { return len(cv.runs(f.x, p.y)) == 0 })
		for i, cv := range p.curves {
			// A curve that is zero throughout is drawn in grey, so that the colours of faults mark only what did happen.
			if ink := cv.pen.ink; !cv.nonZero() && !cv.scatter && (ink == vermilion || ink == orange) {
				p.curves[i].pen.ink, p.curves[i].label = grey, cv.label+" (none)"
			}
		}
		if len(p.curves) > 0 || p.heat != nil {
			panels = append(panels, p)
		}
	}
	return panels
}

func (f *figure) fitAxes() {
	var xs []float64
	ys := make([][]float64, len(f.panels))
	for i, p := range f.panels {
		for _, cv := range p.curves {
			for _, pt := range slices.Concat(cv.runs(f.x, p.y)...) {
				xs, ys[i] = append(xs, pt.x), append(ys[i], pt.y)
			}
		}
	}
	f.x = f.x.fitted(xs)
	for i, values := range ys {
		if f.sameY {
			values = slices.Concat(ys...)
		}
		f.panels[i].y = f.panels[i].y.fitted(values)
	}
}

func (f figure) draw(c draw.Canvas, l lanes) {
	corner := vg.Point{X: c.Min.X + leftGutter, Y: c.Max.Y}
	l.draw(c, corner)
	corner.Y -= l.height()
	for i, p := range f.panels {
		p.drawLegend(c, corner)
		_, legend := p.legend()
		top := corner.Y - legend
		x := f.x
		if i < len(f.panels)-1 {
			x.label = ""
		}
		p.draw(draw.Canvas{Canvas: c.Canvas, Rectangle: box(corner.X, top-p.dataHeight(), corner.X+p.width, top)}, x, f.bands)
		corner.Y = top - p.dataHeight() - tickRoom
	}
}
