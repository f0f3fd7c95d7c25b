package plots

import (
	"strings"
	"time"

	"gonum.org/v1/plot"

	"wealdsim/internal/display"
)

// Week is a relay's last seven days, with a figure for each step. One that is not known is NaN.
type Week struct {
	// Start is in the time zone of the plot.
	Start time.Time
	Step  time.Duration
	// First is the first step that the database shows.
	First int
	// Writes and Arrivals are for a minute.
	Writes, Online, Arrivals []float64
	CPU                      []CPU
	Spans                    []Span
}

// CPU is the cores that one process used.
type CPU struct {
	Of                            string
	Measured, Modelled, Corrected []float64
}

// Span is a part of the week that is marked.
type Span struct {
	From   time.Time
	Length time.Duration
	Label  string
}

// LastWeek writes report.html into dir, with plots/week, and plots/hours for the time around the last of its spans.
func LastWeek(dir string, a display.Answer, w Week) error {
	end := w.Start.Add(time.Duration(len(w.Writes)) * w.Step)
	pictures := []picture{w.picture("week", "The last week", w.Start, end, "Mon 2", "00:00")}
	if len(w.Spans) > 0 {
		at := w.Spans[len(w.Spans)-1]
		from, to := at.From.Add(-time.Hour), at.From.Add(at.Length+2*time.Hour)
		pictures = append(pictures, w.picture("hours", at.From.Format("Monday 2 January")+", around the "+at.Label, from, to, "15:04", ":00"))
	}
	return writeAnswer(dir, a, pictures...)
}

// picture has a tick, named by that layout, wherever the local time of day ends in tickAt.
func (w Week) picture(name, title string, from, to time.Time, layout, tickAt string) picture {
	x := func(t time.Time) float64 { return t.Sub(w.Start).Hours() }
	line := func(label string, p pen, values []float64, first int) curve {
		cv := curve{label: label, pen: p}
		for i := first; i < len(values); i++ {
			if at := (float64(i) + 0.5) * w.Step.Hours(); x(from) <= at && at <= x(to) {
				cv.points = append(cv.points, point{at, values[i]})
			}
		}
		return cv
	}
	f := figure{
		name: name, title: title, x: axis{label: "time in " + to.Format("MST"), min: x(from), max: x(to)}, absent: "The week has no envelopes.",
		caption: "Each point is a mean over five minutes. A line is broken where nothing is known.",
		panels: []panel{
			{title: "Devices", y: axis{label: "devices"}, curves: []curve{line("online", bluePen, w.Online, w.First)}},
			{title: "Arrivals", y: axis{label: "a minute"}, curves: []curve{line("devices that connect", bluePen, w.Arrivals, w.First)}},
			{title: "Writes", y: axis{label: "a minute"}, curves: []curve{line("envelopes other than attestations", bluePen, w.Writes, w.First)}},
		},
	}
	for t := from.Truncate(w.Step); !t.After(to); t = t.Add(w.Step) {
		if strings.HasSuffix(t.Format("15:04"), tickAt) {
			f.x.ticks = append(f.x.ticks, plot.Tick{Value: x(t), Label: t.Format(layout)})
		}
	}
	for _, c := range w.CPU {
		f.panels = append(f.panels, panel{title: "CPU of the " + c.Of, y: axis{label: "cores"}, curves: []curve{
			line("measured", bluePen, c.Measured, 0), line("modelled", blackPen, c.Modelled, w.First), line("corrected", orangePen, c.Corrected, w.First),
		}})
	}
	for _, s := range w.Spans {
		f.bands = append(f.bands, band{from: x(s.From), to: x(s.From.Add(s.Length)), label: s.Label, ink: sky})
	}
	return f.picture()
}
