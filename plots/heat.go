package plots

import (
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// unknownShade is neither end of the scale, nor between them.
var unknownShade = color.RGBA{0xff, 0xff, 0xff, 0xff}

// heatMap is shares from 0 to 1, in rows of equal height from the bottom up.
type heatMap struct {
	rows    int
	columns []heatColumn
	// key has the labels of the shares 0, 0.5 and 1, and of an unknown one.
	key [4]string
}

// heatColumn covers a stretch of a linear x axis. A share that is a gap is unknown.
type heatColumn struct {
	from, to float64
	shares   []float64
}

// heatShade falls steadily in lightness as the share does, so that absence stands out in grey too.
func heatShade(share float64) color.RGBA {
	if math.IsNaN(share) {
		return unknownShade
	}
	share = min(max(share, 0), 1)
	if share < 0.5 {
		return blend(blend(vermilion, black, 0.65), vermilion, 2*share)
	}
	return blend(vermilion, tint(sky, 0.6), 2*share-1)
}

// draw paints one image at the resolution of the output. gonum's heat map would either write a shape for each cell,
// which makes the SVG huge, or a dot for each, which browsers blur when they enlarge it.
func (h heatMap) draw(c draw.Canvas, x axis) {
	width, height := int(c.Size().X*dotsPerPoint), int(c.Size().Y*dotsPerPoint)
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	dot := func(v float64) int { return int(float64(width) * (v - x.min) / (x.max - x.min)) }
	for _, column := range h.columns {
		left, right := max(dot(column.from), 0), min(dot(column.to), width)
		for y := range height {
			shade := heatShade(column.shares[(height-1-y)*h.rows/height])
			for x := left; x < right; x++ {
				img.SetRGBA(x, y, shade)
			}
		}
	}
	c.DrawImage(c.Rectangle, img)
}

// drawKey draws the colour key so that it ends at a point.
func (h heatMap) drawKey(c draw.Canvas, end vg.Point) {
	const swatch = 14
	for i, share := range slices.Backward([]float64{0, 0.5, 1, gap}) {
		end.X -= labelFont.width(h.key[i])
		labelFont.write(c, end, h.key[i])
		patch := box(end.X-4-swatch, end.Y-4.5, end.X-4, end.Y+4.5)
		fill(c, heatShade(share), patch)
		c.SetLineStyle(hairline(0x60))
		c.Stroke(patch.Path())
		end.X = patch.Min.X - 10
	}
}
