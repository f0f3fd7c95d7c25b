package plots

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"wealdsim/internal/words"
	"wealdsim/results"
)

const (
	maxFrames            = 24
	maxDevices           = 6
	clockWidth vg.Length = 130
	lineHeight vg.Length = 12
	headHeight vg.Length = 24
	framePad   vg.Length = 5
)

// unfitForFileName guards the plots folder: a stored result may name a check anything.
var unfitForFileName = regexp.MustCompile(`[^a-z0-9-]+`)

// sequence is a witness's frames, a row each, in a lane for each device. Rows are
// evenly spaced, because frames may be a millisecond or half a minute apart.
type sequence struct {
	frames  []results.Step
	devices []string
	verdict []string // what was wrong, in lines
}

func witnessPlot(check results.CheckName, w results.Witness) picture {
	pic := picture{
		name:    fmt.Sprintf("witness-%.60s", unfitForFileName.ReplaceAllString(string(check), "-")),
		title:   "Witness for " + string(check),
		caption: "Read downwards, one lane for each device. Rows are not to scale: the time since the row above is on the left.",
	}
	if len(w.Frames) == 0 {
		pic.absent = "this violation has no frames to show"
		return pic
	}
	s := newSequence(w)
	if len(s.frames) < len(w.Frames) {
		pic.title += fmt.Sprintf(" (last %d of %d frames)", len(s.frames), len(w.Frames))
	}
	d := drawing{headHeight + textHeight(s.verdict) + framePad, s.draw}
	for _, f := range s.frames {
		d.height += textHeight(s.lines(f)) + framePad
	}
	pic.wideOnly, pic.layOut = true, func(vg.Length) drawing { return d }
	return pic
}

func inTimeOrder(frames []results.Step) []results.Step {
	return slices.SortedStableFunc(slices.Values(frames), func(a, b results.Step) int { return cmp.Compare(a.At, b.At) })
}

// newSequence keeps as many of the last frames as can be read.
func newSequence(w results.Witness) sequence {
	s := sequence{frames: inTimeOrder(w.Frames)}
	s.frames = s.frames[max(0, len(s.frames)-maxFrames):]
	for ; ; s.frames = s.frames[1:] {
		s.devices = nil
		for _, f := range s.frames {
			if !slices.Contains(s.devices, f.Device) {
				s.devices = append(s.devices, f.Device)
			}
		}
		if len(s.devices) <= maxDevices {
			break
		}
	}
	s.verdict = headingFont.wrap("Violation "+w.String(), pictureWidth-2*margin-2*framePad, 4)
	return s
}

func textHeight(lines []string) vg.Length { return vg.Length(len(lines))*lineHeight + 2*framePad }

func (s sequence) laneWidth() vg.Length {
	return (pictureWidth - 2*margin - clockWidth) / vg.Length(len(s.devices))
}

func (s sequence) lines(f results.Step) []string {
	return labelFont.wrap(f.What, s.laneWidth()-4*framePad, 6)
}

func (s sequence) draw(c draw.Canvas) {
	middle := func(device string) vg.Length {
		return c.Min.X + clockWidth + (vg.Length(slices.Index(s.devices, device))+0.5)*s.laneWidth()
	}
	top, foot := c.Max.Y-headHeight, c.Min.Y+textHeight(s.verdict)
	head := top + headHeight/2
	headingFont.write(c, vg.Point{X: c.Min.X, Y: head}, "time (s)")
	headingFont.write(c, vg.Point{X: c.Min.X + clockWidth/2, Y: head}, "after")
	for _, d := range s.devices {
		headingFont.centre(c, vg.Point{X: middle(d), Y: head}, headingFont.shorten(d, s.laneWidth()-framePad))
		c.StrokeLine2(draw.LineStyle{Color: blue, Width: 1}, middle(d), top+2, middle(d), foot)
	}
	for i, f := range s.frames {
		top -= framePad
		lines := s.lines(f)
		y, half := top-textHeight(lines)/2, vg.Length(0)
		for _, line := range lines {
			half = max(half, labelFont.width(line)/2+framePad)
		}
		labelFont.write(c, vg.Point{X: c.Min.X, Y: y}, fmt.Sprintf("%.3f", f.At))
		if i > 0 {
			since := time.Duration((f.At - s.frames[i-1].At) * float64(time.Second))
			font := labelFont
			if since >= time.Second {
				font = headingFont
			}
			font.write(c, vg.Point{X: c.Min.X + clockWidth/2, Y: y}, "+"+words.Duration(since))
		}
		c.StrokeLine2(hairline(0xc0), c.Min.X+clockWidth-framePad, y, middle(f.Device), y)
		fill(c, tint(sky, 0.3), box(middle(f.Device)-half, top-textHeight(lines), middle(f.Device)+half, top))
		for n, line := range lines {
			labelFont.centre(c, vg.Point{X: middle(f.Device), Y: top - framePad - (vg.Length(n)+0.5)*lineHeight}, line)
		}
		top -= textHeight(lines)
	}
	fill(c, tint(vermilion, 0.2), box(c.Min.X, c.Min.Y, c.Max.X, foot))
	for n, line := range s.verdict {
		headingFont.write(c, vg.Point{X: c.Min.X + framePad, Y: foot - framePad - (vg.Length(n)+0.5)*lineHeight}, line)
	}
}
