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

// Every picture has the same width, so that time axes line up down the page. A page also holds a narrow form of it, for a phone.
const (
	pictureWidth vg.Length = 720
	narrowWidth  vg.Length = 340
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
	// wideOnly marks one that has no narrow form.
	wideOnly bool
	layOut   func(width vg.Length) drawing
}

// drawing is a picture as it is laid out at some width.
type drawing struct {
	height vg.Length
	draw   func(draw.Canvas)
}

// exhibit is a picture as a page shows it, with its images inlined. Image is empty if the picture was left out.
type exhibit struct {
	Name, Title, Caption, Absent string
	Image, Narrow                template.URL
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
	wide := p.layOut(pictureWidth)
	raster := vgimg.NewWith(vgimg.UseWH(pictureWidth, wide.height+frameHeight), vgimg.UseDPI(72*dotsPerPoint))
	g.paint(draw.New(raster), p.title, wide)
	var pngFile bytes.Buffer
	svg, err := g.vector(p.title, pictureWidth, wide)
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if e.Image = inline(svg); err == nil && !p.wideOnly {
		var narrow []byte
		narrow, err = g.vector(p.title, narrowWidth, p.layOut(narrowWidth))
		e.Narrow = inline(narrow)
	}
	if err := errors.Join(err, encoder.Encode(&pngFile, raster.Image())); err != nil {
		return e, fmt.Errorf("cannot draw the %s plot: %w", p.name, err)
	}
	path := filepath.Join(g.dir, p.name)
	return e, errors.Join(os.WriteFile(path+".png", pngFile.Bytes(), 0o644), os.WriteFile(path+".svg", svg, 0o644))
}

func (g gallery) saveAll(pictures ...picture) (all []exhibit, err error) {
	for _, p := range pictures {
		e, err := g.save(p)
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

// frameHeight is what a picture's title and margins add to its drawing.
const frameHeight = titleHeight + 2*margin

func (g gallery) vector(title string, width vg.Length, d drawing) ([]byte, error) {
	canvas := &svgCanvas{Canvas: vgsvg.New(width, d.height+frameHeight)}
	sheet := draw.New(canvas)
	fill(sheet, color.White, sheet.Rectangle) // a raster starts out white
	g.paint(sheet, title, d)
	return canvas.encode()
}

func inline(svg []byte) template.URL {
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg))
}

func (g gallery) paint(c draw.Canvas, title string, d drawing) {
	c = draw.Crop(c, margin, -margin, margin, -margin)
	at, room := vg.Point{X: c.Min.X, Y: c.Max.Y - 7}, c.Size().X
	if g.modelled {
		stamp := "modelled, not measured"
		if room < narrowWidth {
			stamp = "modelled"
		}
		width := headingFont.width(stamp) + 12
		fill(c, tint(orange, 0.35), box(c.Max.X-width, at.Y-8, c.Max.X, at.Y+8))
		headingFont.write(c, vg.Point{X: c.Max.X - width + 6, Y: at.Y}, stamp)
		room -= width + margin
	}
	titleFont.write(c, at, titleFont.shorten(title, room))
	d.draw(draw.Crop(c, 0, 0, 0, -titleHeight))
}

func box(left, bottom, right, top vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}
}

func fill(c draw.Canvas, with color.Color, r vg.Rectangle) {
	c.SetColor(with)
	c.Fill(r.Path())
}
