package plots

import (
	"bytes"
	"fmt"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// fallbackFonts begin with those that have the metrics of Liberation Sans.
const fallbackFonts = `<style>text{font-family:"Liberation Sans",Arial,Helvetica,sans-serif!important}</style>`

// svgCanvas holds each text to the width that it was laid out with. Otherwise a reader
// who lacks the font sees a wider one, which runs out of its box or off the picture.
type svgCanvas struct {
	*vgsvg.Canvas
	widths []vg.Length
}

// FillString draws a text and notes its width.
func (c *svgCanvas) FillString(face font.Face, at vg.Point, s string) {
	c.widths = append(c.widths, face.Width(s))
	c.Canvas.FillString(face, at, s)
}

func (c *svgCanvas) encode() ([]byte, error) {
	var drawn bytes.Buffer
	if _, err := c.WriteTo(&drawn); err != nil {
		return nil, err
	}
	// Texts are escaped, so every such match is an element.
	parts := bytes.Split(drawn.Bytes(), []byte("<text "))
	svg := bytes.Clone(parts[0])
	for i, part := range parts[1:] {
		svg = fmt.Appendf(svg, `<text textLength="%.2f" lengthAdjust="spacingAndGlyphs" %s`, c.widths[i], part)
	}
	return bytes.Replace(svg, []byte("</svg>"), []byte(fallbackFonts+"</svg>"), 1), nil
}
