package plots

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const laneHeight vg.Length = 11.5

// maxLanes leaves most of a picture to its data.
const maxLanes = 16

// band is a stretch of the x axis, shaded in every panel and labelled in a lane above them.
type band struct {
	from, to float64
	label    string
	ink      color.RGBA
	marks    []mark
}

// mark is a moment that belongs to a band, and is shown in its lane.
type mark struct {
	at  float64
	pen pen
}

// visibleBands cuts bands to the range of the axis.
func visibleBands(bands []band, x axis) (visible []band) {
	for _, b := range bands {
		b.from, b.to = max(b.from, x.min), min(b.to, x.max)
		if b.from <= b.to {
			b.marks = slices.DeleteFunc(slices.Clone(b.marks), func(m mark) bool { return m.at < b.from || m.at > x.max })
			visible = append(visible, b)
		}
	}
	return visible
}

// shadeBands draws the edges last, so that a band within another, or one of no length, still shows.
func shadeBands(c draw.Canvas, bands []band, toX func(float64) vg.Length) {
	longestFirst := slices.Clone(bands)
	slices.SortStableFunc(longestFirst, func(a, b band) int { return cmp.Compare(b.to-b.from, a.to-a.from) })
	for _, b := range longestFirst {
		fill(c, b.shade(0.11), box(toX(b.from), c.Min.Y, toX(b.to), c.Max.Y))
	}
	for _, b := range bands {
		edge := draw.LineStyle{Color: b.shade(0.4), Width: 0.5}
		if b.from == b.to {
			edge = draw.LineStyle{Color: b.ink, Width: 1}
		}
		b.outline(c, edge, toX)
	}
}

func (b band) outline(c draw.Canvas, edge draw.LineStyle, toX func(float64) vg.Length) {
	for _, x := range []vg.Length{toX(b.from), toX(b.to)} {
		c.StrokeLine2(edge, x, c.Min.Y, x, c.Max.Y)
	}
}

func (b band) shade(strength float64) color.RGBA { return tint(b.ink, strength) }

// bar is a band in its lane. Lengths run from the left of the data area.
type bar struct {
	band
	lane                int
	left, right, labelX vg.Length
	first, last         vg.Length // of all that it takes up, with its marks and label
}

// lanes is the rows above a figure in which its bands are labelled, packed so that no bar or label covers another.
type lanes struct {
	x     axis
	width vg.Length
	bars  []bar
	count int
	// overflow is the bands for which no lane was left. They share one more, without labels.
	overflow []bar
}

func packLanes(bands []band, x axis, width vg.Length) lanes {
	l := lanes{x: x, width: width}
	for _, bd := range bands {
		b := l.place(bd)
		const space = 3
		collides := func(o bar) bool { return o.lane == b.lane && o.first < b.last+space && b.first < o.last+space }
		for slices.ContainsFunc(l.bars, collides) {
			b.lane++
		}
		if b.lane >= maxLanes {
			l.overflow = append(l.overflow, b)
			continue
		}
		l.bars, l.count = append(l.bars, b), max(l.count, b.lane+1)
	}
	return l
}

func (l lanes) toX(v float64) vg.Length { return l.width * vg.Length((v-l.x.min)/(l.x.max-l.x.min)) }

// place puts the label in the bar, or else after it, or else wherever there is most room.
func (l lanes) place(bd band) bar {
	const pad = 3
	b := bar{band: bd, left: l.toX(bd.from)}
	b.right = max(l.toX(bd.to), b.left+2)
	b.first, b.last = b.left, b.right
	for _, m := range b.marks {
		b.last = max(b.last, l.toX(m.at)+largeMarker)
	}
	inside, after, before := b.right-b.left-2*pad, l.width+rightGutter-b.last-pad, b.left+leftGutter-pad
	b.label = smallFont.shorten(b.label, max(inside, after, before))
	switch width := smallFont.width(b.label); {
	case width <= inside:
		b.labelX = b.left + pad
	case width <= after:
		b.labelX = b.last + pad
		b.last = b.labelX + width
	default:
		b.labelX = b.left - pad - width
		b.first = b.labelX
	}
	return b
}

func (l lanes) height() vg.Length {
	if l.count == 0 {
		return 0
	}
	return vg.Length(l.count+min(len(l.overflow), 1))*laneHeight + 5
}

func (l lanes) draw(c draw.Canvas, corner vg.Point) {
	at := func(x vg.Length, lane int) vg.Point {
		return corner.Add(vg.Point{X: x, Y: -(vg.Length(lane) + 0.5) * laneHeight})
	}
	drawBar := func(b bar, lane int) {
		left, right := at(b.left, lane), at(b.right, lane)
		ink := b.shade(0.3)
		if b.right-b.left < 4 {
			ink = b.ink
		}
		fill(c, ink, box(left.X, left.Y-laneHeight/2+0.5, right.X, right.Y+laneHeight/2-0.5))
	}
	for _, b := range l.bars {
		drawBar(b, b.lane)
		smallFont.write(c, at(b.labelX, b.lane), b.label)
		for _, m := range b.marks {
			c.StrokeLines(hairline(0x60), []vg.Point{at(b.right, b.lane), at(l.toX(m.at), b.lane)})
			m.pen.mark(c, at(l.toX(m.at), b.lane), largeMarker)
		}
	}
	for _, b := range l.overflow {
		drawBar(b, l.count)
	}
	if n := len(l.overflow); n > 0 {
		smallFont.write(c, at(-leftGutter, l.count), fmt.Sprintf("and %d more", n))
	}
}
