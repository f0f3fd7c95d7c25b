package plots

import (
	"image/color"
	"sort"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"wealdsim/internal/words"
)

// lettering writes single lines of plain text, whatever the text holds.
type lettering text.Style

var (
	titleFont   = newLettering(13, xfont.WeightBold, black)
	headingFont = newLettering(10, xfont.WeightBold, black)
	labelFont   = newLettering(9.5, xfont.WeightNormal, black)
	smallFont   = newLettering(8.5, xfont.WeightNormal, color.Gray{Y: 0x30})
)

// maxLetters is more than fits across a picture, and bounds the cost of measuring foreign text.
const maxLetters = 300

func newLettering(size vg.Length, weight xfont.Weight, ink color.Color) lettering {
	return lettering{
		Color:   ink,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Weight: weight, Size: size},
		Handler: text.Plain{Fonts: font.DefaultCache},
	}
}

func (l lettering) width(s string) vg.Length { return text.Style(l).Width(words.Plain(s)) }

// write starts a line at a point, which is level with the middle of its letters.
func (l lettering) write(c draw.Canvas, at vg.Point, s string) {
	c.SetColor(l.Color)
	at.Y -= 0.34 * l.Font.Size
	c.FillString(font.DefaultCache.Lookup(l.Font, l.Font.Size), at, words.Plain(s))
}

// centre writes a line with its middle at a point.
func (l lettering) centre(c draw.Canvas, at vg.Point, s string) {
	l.write(c, vg.Point{X: at.X - l.width(s)/2, Y: at.Y}, s)
}

// fitting is the longest beginning of s that fits the room.
func (l lettering) fitting(s string, room vg.Length) string {
	letters := []rune(s)
	n := sort.Search(min(len(letters), maxLetters), func(i int) bool { return l.width(string(letters[:i+1])) > room })
	return string(letters[:n])
}

// shorten ends s with an ellipsis if it does not fit the room.
func (l lettering) shorten(s string, room vg.Length) string {
	s = words.Plain(s)
	if l.fitting(s, room) == s {
		return s
	}
	return l.fitting(s, room-l.width("…")) + "…"
}

// wrap breaks s into lines that fit the room, and shortens the last if there would be too many.
func (l lettering) wrap(s string, room vg.Length, maxLines int) []string {
	var lines []string
	for s = words.Plain(s); len(lines) < maxLines-1; {
		line := l.fitting(s, room)
		if line == s {
			break
		}
		if space := strings.LastIndexByte(line, ' '); space > 0 {
			line = line[:space]
		}
		lines, s = append(lines, line), strings.TrimSpace(s[len(line):])
	}
	return append(lines, l.shorten(s, room))
}
