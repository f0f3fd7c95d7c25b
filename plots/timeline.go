package plots

import (
	"fmt"
	"slices"

	"wealdsim/results"
)

// timeline turns a run's series into curves, and its events into bands.
type timeline struct {
	results.Series
	events  []results.Event
	margins results.Margins
}

func newTimeline(r *results.Result) timeline {
	t := timeline{r.Series, r.Summary.Events, r.Summary.Margins}
	t.Step = max(t.Step, 1)
	return t
}

// span is the time that the series covers, which in a partial run is less than was planned.
func (t timeline) span() (from, to float64) {
	if len(t.Points) == 0 {
		return 0, 0
	}
	return float64(t.Points[0].Second), float64(t.Points[len(t.Points)-1].Second + t.Step)
}

// over gives a figure the run's time axis, and a band for every event.
func (t timeline) over(f figure) figure {
	f.x = axis{label: "time from the start of the load (s)", whole: true}
	f.x.min, f.x.max = t.span()
	f.bands = t.bands(func(e results.Event) (band, bool) { return eventBand(e), true })
	return f
}

func eventBand(e results.Event) band {
	b := band{from: e.Start, to: max(e.Start, e.End), label: e.Label, ink: sky}
	if e.NotReached {
		b.label, b.ink = e.Label+" (not reached)", grey
	} else if e.Fault {
		b.ink = orange
	}
	return b
}

// bands numbers the chosen events from 0, as witnesses and --set do. Among many, unnamed ones with the same times share a band.
func (t timeline) bands(choose func(results.Event) (band, bool)) (bands []band) {
	const many = 6
	if from, _ := t.span(); from < 0 {
		bands = append(bands, band{from: from, label: "connecting", ink: grey})
	}
	numbers := make([]string, len(bands))
	for i, e := range t.events {
		b, chosen := choose(e)
		if !chosen {
			continue
		}
		twin := slices.IndexFunc(bands, func(o band) bool { return o.from == b.from && o.to == b.to && o.ink == b.ink })
		if twin < 0 || len(t.events) <= many || len(b.marks) > 0 || e.Name != "" {
			bands, numbers = append(bands, b), append(numbers, fmt.Sprintf("#%d ", i))
			continue
		}
		// The numbers lead, so that they survive when the label is shortened.
		numbers[twin] += fmt.Sprintf("#%d ", i)
		bands[twin].label += ", " + b.label
	}
	for i := range bands {
		bands[i].label = numbers[i] + bands[i].label
	}
	return bands
}

// trace reads one value from each point, and places it that long after the point's start.
func (t timeline) trace(label string, p pen, offset float64, read func(results.Sample) float64) curve {
	cv := curve{label: label, pen: p}
	for i, s := range t.Points {
		if i > 0 && s.Second-t.Points[i-1].Second > t.Step {
			cv.points = append(cv.points, point{gap, gap})
		}
		cv.points = append(cv.points, point{float64(s.Second) + offset, read(s)})
	}
	return cv
}

// during traces a value that covers a point's whole step, such as a rate, and places it in the middle of the step.
func (t timeline) during(label string, p pen, read func(results.Sample) float64) curve {
	return t.trace(label, p, float64(t.Step)/2, read)
}

// reading traces a value that was read at one moment, such as a gauge, and places it at the end of the point's first second.
func (t timeline) reading(label string, p pen, read func(results.Sample) float64) curve {
	return t.trace(label, p, 1, read)
}

// rate is a counter per second.
func (t timeline) rate(label string, p pen, c results.Counter) curve {
	return t.during(label, p, func(s results.Sample) float64 { return float64(s.Counts[c]) / float64(t.Step) })
}

// occurrences marks the points at which a rare thing was counted, with how many there were.
func (t timeline) occurrences(label string, p pen, c results.Counter) curve {
	cv := t.during(label, p, func(s results.Sample) float64 { return float64(s.Counts[c]) })
	cv.scatter, cv.points = true, slices.DeleteFunc(cv.points, func(p point) bool { return p.y == 0 })
	return cv
}

// perStep is the unit of occurrences.
func (t timeline) perStep() string {
	if t.Step == 1 {
		return "per second"
	}
	return fmt.Sprintf("per %d s", t.Step)
}

// level is a gauge, in multiples of a unit.
func (t timeline) level(label string, p pen, g results.Gauge, unit float64) curve {
	return t.reading(label, p, func(s results.Sample) float64 { return gauge(s, g) / unit })
}

func gauge(s results.Sample, g results.Gauge) float64 {
	if v, read := s.Gauges[g]; read {
		return v
	}
	return gap
}

// percentile is a latency in milliseconds.
func (t timeline) percentile(label string, p pen, m results.Measure, percent float64) curve {
	return t.during(label, p, func(s results.Sample) float64 { return millis(s.Latency[m], percent) })
}

// millis is never less than a histogram's resolution, so that it has a place on a log axis.
func millis(h results.Histogram, percent float64) float64 {
	if h.Count() == 0 {
		return gap
	}
	return float64(max(h.Percentile(percent).Microseconds(), 1)) / 1000
}
