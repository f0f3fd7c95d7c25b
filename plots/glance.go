package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// glance is the timeline on a report's first screen. The page draws it as HTML, so that its words stay
// legible at any width. All its positions are percentages of the page's width.
type glance struct {
	Strips []strip
	Bands  []glanceBand
	Ticks  []glanceTick
	// Names are rows of the named events, whose widths are the room that each name has.
	Names [][]glanceBand
	// Onset is where the diagnosed trouble began.
	Onset *glanceTick
}

// strip is one chart of a glance: lines that share a scale, whose upper and lower ends are labelled.
type strip struct {
	Title, Top, Bottom string
	Lines              []stripLine
}

type stripLine struct{ Label, Class, Path string }

type glanceBand struct {
	Label       string
	Left, Width float64
	Fault       bool
}

type glanceTick struct {
	Label string
	Left  float64
}

func newGlance(t timeline, s results.Summary) (g glance) {
	from, to := t.span()
	if len(t.Points) < 2 {
		return g
	}
	place := func(second float64) float64 { return math.Round(1000*min(max((second-from)/(to-from), 0), 1)) / 10 }
	online := t.level("online", bluePen, results.Online, 1)
	most := max(float64(s.Devices), highest(online), 1)
	g.Strips = []strip{{Title: "Devices", Top: words.Count(int(most)), Bottom: "0"}}
	g.Strips[0].add(online, "blue", place, func(y float64) float64 { return y / most })

	timed := []results.Measure{results.Ack, results.Delivery}
	impaired := t.percentile("delivery under a fault", bluePen, results.Delivery.In(results.Impaired), 99)
	ack, delivery := t.percentile("ack", bluePen, results.Ack, 99), t.percentile("delivery", bluePen, results.Delivery, 99)
	if highest(ack) == 0 && highest(delivery) == 0 {
		delivery, timed = t.percentile("beat", bluePen, results.Beat, 99), []results.Measure{results.Beat}
	}
	if slowest := max(highest(ack), highest(delivery), highest(impaired)); slowest > 0 {
		curves := panel{curves: []curve{ack, delivery, impaired}}.withLevels(t.margins, timed...).curves
		for _, cv := range curves {
			slowest = max(slowest, highest(cv))
		}
		decades := max(math.Ceil(math.Log10(slowest)), 1)
		latency := strip{Title: "Latency, p99 (log scale)", Top: words.Number(math.Pow(10, decades)) + " ms", Bottom: "1 ms"}
		if decades >= 3 {
			latency.Top = words.Number(math.Pow(10, decades-3)) + " s"
		}
		for i, cv := range curves {
			latency.add(cv, [...]string{"blue", "green", "red", "level", "level"}[i], place, func(y float64) float64 { return max(math.Log10(y), 0) / decades })
		}
		g.Strips = append(g.Strips, latency)
	}
	for _, e := range t.events {
		if e.Start < to && !e.NotReached {
			g.Bands = append(g.Bands, glanceBand{e.Label, place(e.Start), max(place(e.End)-place(e.Start), 0.4), e.Fault})
		}
	}
	g.Names = nameRows(t.events, to, place)
	step := axis{min: from, max: to, whole: true}.step(5)
	for at := math.Ceil(from/step) * step; at < to-step/3; at += step {
		g.Ticks = append(g.Ticks, glanceTick{strings.Replace(seconds(at), "-0 ", "0 ", 1), place(at)})
	}
	if d := s.Diagnosis; d != nil && d.At != nil {
		g.Onset = &glanceTick{d.When(), place(*d.At)}
	}
	return g
}

func highest(cv curve) (most float64) {
	for _, p := range cv.points {
		if p.y > most {
			most = p.y
		}
	}
	return most
}

// add draws a curve, unless it is empty. height takes a value to its share of the strip's height.
func (s *strip) add(cv curve, class string, place, height func(float64) float64) {
	if !slices.ContainsFunc(cv.points, func(p point) bool { return !math.IsNaN(p.y) }) {
		return
	}
	var path strings.Builder
	drawing := false
	for _, p := range cv.points {
		if math.IsNaN(p.y) {
			drawing = false
			continue
		}
		at := fmt.Sprintf("%g %.1f", place(p.x), 96-92*height(p.y))
		if !drawing {
			path.WriteString("M" + at) // The line to the same place that follows makes a lone point a dot.
		}
		path.WriteString("L" + at)
		drawing = true
	}
	s.Lines = append(s.Lines, stripLine{cv.label, class, path.String()})
}

// nameRows puts each name where its event starts, in the first row that has room. On a narrow page a name is cut off where the next begins.
func nameRows(events []results.Event, to float64, place func(float64) float64) (rows [][]glanceBand) {
	const perLetter = 0.9 // of the width of a page on a desktop
	width := func(name string) float64 { return perLetter * float64(utf8.RuneCountInString(name)+2) }
	for _, e := range slices.SortedStableFunc(slices.Values(events), func(a, b results.Event) int { return cmp.Compare(a.Start, b.Start) }) {
		if e.Name == "" || e.Start >= to {
			continue
		}
		left := max(min(place(e.Start), 100-width(e.Name)), 0)
		i := slices.IndexFunc(rows, func(row []glanceBand) bool { return row[len(row)-1].Left+width(row[len(row)-1].Label) <= left })
		if i < 0 {
			i, rows = len(rows), append(rows, nil)
		} else {
			last := &rows[i][len(rows[i])-1]
			last.Width = left - last.Left
		}
		rows[i] = append(rows[i], glanceBand{Label: e.Name, Left: left, Width: 100 - left})
	}
	return rows[:min(len(rows), maxLanes)]
}
