package plots

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"image/color"
	"image/png"
	"os"
	"path/filepath"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Every picture has the same width, so that time axes line up down the page.
const (
	pictureWidth vg.Length = 720
	margin       vg.Length = 12
	titleHeight  vg.Length = 24
	dotsPerPoint           = 2
)

// picture is one plot, or the reason why there is none.
type picture struct {
	name    string // of its files, without the extension
	title   string
	caption string // how to read it
	absent  string // why it is left out; if set, nothing is drawn
	height  vg.Length
	draw    func(draw.Canvas)
}

// exhibit is a picture as a page shows it. Image is empty if the picture was left out.
type exhibit struct {
	Name, Title, Caption, Absent string
	Image                        template.URL
}

// gallery is the plots/ folder of a result.
type gallery struct {
	dir      string
	modelled bool
}

// newGallery makes dir/plots and clears it of an earlier drawing.
func newGallery(dir string, modelled bool) (gallery, error) {
	g := gallery{filepath.Join(dir, "plots"), modelled}
	if err := os.MkdirAll(g.dir, 0o755); err != nil {
		return g, fmt.Errorf("cannot make the folder for plots: %w", err)
	}
	entries, err := os.ReadDir(g.dir)
	for _, e := range entries {
		if ext := filepath.Ext(e.Name()); ext == ".png" || ext == ".svg" {
			err = errors.Join(err, os.Remove(filepath.Join(g.dir, e.Name())))
		}
	}
	return g, err
}

// save writes a picture as PNG and SVG.
func (g gallery) save(p picture) (exhibit, error) {
	e := exhibit{Name: p.name, Title: p.title, Caption: p.caption, Absent: p.absent}
	if p.absent != "" {
		return e, nil
	}
	if g.modelled {
		e.Title += " (modelled)"
	}
	height := p.height + titleHeight + 2*margin
	raster := vgimg.NewWith(vgimg.UseWH(pictureWidth, height), vgimg.UseDPI(72*dotsPerPoint))
	vector := &svgCanvas{Canvas: vgsvg.New(pictureWidth, height)}
	g.paint(draw.New(raster), p)
	sheet := draw.New(vector)
	fill(sheet, color.White, sheet.Rectangle) // a raster starts out white
	g.paint(sheet, p)

	var pngFile bytes.Buffer
	svg, err := vector.encode()
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := errors.Join(err, encoder.Encode(&pngFile, raster.Image())); err != nil {
		return e, fmt.Errorf("cannot draw the %s plot: %w", p.name, err)
	}
	e.Image = template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg))
	path := filepath.Join(g.dir, p.name)
	return e, errors.Join(os.WriteFile(path+".png", pngFile.Bytes(), 0o644), os.WriteFile(path+".svg", svg, 0o644))
}

func (g gallery) paint(c draw.Canvas, p picture) {
	c = draw.Crop(c, margin, -margin, margin, -margin)
	at, room := vg.Point{X: c.Min.X, Y: c.Max.Y - 7}, c.Size().X
	if g.modelled {
		const stamp = "modelled, not measured"
		width := headingFont.width(stamp) + 12
		fill(c, tint(orange, 0.35), box(c.Max.X-width, at.Y-8, c.Max.X, at.Y+8))
		headingFont.write(c, vg.Point{X: c.Max.X - width + 6, Y: at.Y}, stamp)
		room -= width + margin
	}
	titleFont.write(c, at, titleFont.shorten(p.title, room))
	p.draw(draw.Crop(c, 0, 0, 0, -titleHeight))
}

func box(left, bottom, right, top vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}
}

func fill(c draw.Canvas, with color.Color, r vg.Rectangle) {
	c.SetColor(with)
	c.Fill(r.Path())
}
