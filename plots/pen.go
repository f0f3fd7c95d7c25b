package plots

import (
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
var (
	black     = color.RGBA{0x00, 0x00, 0x00, 0xff}
	grey      = color.RGBA{0x90, 0x90, 0x90, 0xff}
	orange    = color.RGBA{0xe6, 0x9f, 0x00, 0xff}
	sky       = color.RGBA{0x56, 0xb4, 0xe9, 0xff}
	green     = color.RGBA{0x00, 0x9e, 0x73, 0xff}
	blue      = color.RGBA{0x00, 0x72, 0xb2, 0xff}
	vermilion = color.RGBA{0xd5, 0x5e, 0x00, 0xff}
	purple    = color.RGBA{0xcc, 0x79, 0xa7, 0xff}
)

// pen is how a curve looks. Pens differ in dash and marker too, so that a grey print can be read.
type pen struct {
	ink    color.RGBA
	dashes []vg.Length
	marker draw.GlyphDrawer
}

var (
	bluePen      = pen{blue, nil, draw.CircleGlyph{}}
	vermilionPen = pen{vermilion, []vg.Length{6, 2.5}, draw.PyramidGlyph{}}
	greenPen     = pen{green, []vg.Length{6, 2, 1.5, 2}, draw.BoxGlyph{}}
	purplePen    = pen{purple, []vg.Length{3, 2}, draw.SquareGlyph{}}
	orangePen    = pen{orange, []vg.Length{10, 3}, draw.TriangleGlyph{}}
	blackPen     = pen{black, []vg.Length{1.2, 2}, draw.CrossGlyph{}}
	// blackPoint is for a lone point that lies on a curve, where a marker that is only an outline is lost.
	blackPoint = pen{black, nil, draw.CircleGlyph{}}
)

// The radii of a marker on a line, and of one that stands alone.
const (
	smallMarker vg.Length = 2.4
	largeMarker vg.Length = 4
)

func (p pen) line() draw.LineStyle { return draw.LineStyle{Color: p.ink, Width: 1.3, Dashes: p.dashes} }

func (p pen) glyph(radius vg.Length) draw.GlyphStyle {
	return draw.GlyphStyle{Color: p.ink, Radius: radius, Shape: p.marker}
}

func (p pen) mark(c draw.Canvas, at vg.Point, radius vg.Length) {
	c.DrawGlyphNoClip(p.glyph(radius), at)
}

func hairline(shade uint8) draw.LineStyle {
	return draw.LineStyle{Color: color.Gray{Y: shade}, Width: 0.5}
}

// blend is the colour that lies a share of the way from a to b.
func blend(a, b color.RGBA, share float64) color.RGBA {
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*share) }
	return color.RGBA{mix(a.R, b.R), mix(a.G, b.G), mix(a.B, b.B), 0xff}
}

// tint is a paler ink. It is opaque, so that overlapping shades do not darken.
func tint(ink color.RGBA, strength float64) color.RGBA {
	return blend(color.RGBA{0xff, 0xff, 0xff, 0xff}, ink, strength)
}
