package plots

import (
	"math"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
)

// axis is one direction of a panel. Only its label is required.
type axis struct {
	label string // with the unit
	log   bool
	whole bool // ticks fall on whole numbers
	// min and max fix the range. If they are equal, it is fitted to the data, and from zero unless log is set.
	min, max float64
	ticks    []plot.Tick // in place of round numbers
}

// holds reports whether v can be drawn on the axis. gonum panics on a value that cannot, such as 0 on a log scale.
func (a axis) holds(v float64) bool {
	const vast = 1e18
	return math.Abs(v) < vast && (!a.log || v > 1/vast)
}

// fitted returns the axis with a range that is not empty.
func (a axis) fitted(values []float64) axis {
	if a.min < a.max {
		return a
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if a.holds(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	if a.log {
		if low > high {
			low, high = 1, 1
		}
		// A whole decade at least, so that noise does not look like an event.
		room := max(math.Pow(high/low, 0.07), math.Sqrt(10*low/high))
		a.min, a.max = low/room, high*room
		return a
	}
	a.min, a.max = 1.08*min(low, 0), 1.08*max(high, 0)
	if a.max-a.min < 1e-6 {
		a.max = 1.08
	}
	return a
}

// apply sets up a gonum axis from a fitted one, with about that many labelled ticks.
func (a axis) apply(to *plot.Axis, about float64) {
	to.Min, to.Max, to.Padding = a.min, a.max, 0
	to.Label.Text, to.Label.Padding, to.Label.TextStyle.Font = a.label, 4, labelFont.Font
	to.Tick.Label.Font, to.Tick.Length = smallFont.Font, 4
	if a.log {
		to.Scale = plot.LogScale{}
	}
	ticks := a.ticks
	switch {
	case ticks != nil:
	case a.log:
		ticks = a.logTicks(about)
	default:
		ticks = a.linearTicks(about)
	}
	var within plot.ConstantTicks
	for _, t := range ticks {
		if a.min <= t.Value && t.Value <= a.max {
			within = append(within, t)
		}
	}
	to.Tick.Marker = within
}

// step is the round distance between ticks that gives a linear axis about that many.
func (a axis) step(about float64) float64 {
	least := (a.max - a.min) / (about + 1)
	if a.whole {
		least = max(least, 1)
	}
	decade := math.Pow(10, math.Floor(math.Log10(least)))
	for _, m := range []float64{1, 2, 5} {
		if m*decade >= least {
			return m * decade
		}
	}
	return 10 * decade
}

func (a axis) linearTicks(about float64) (ticks []plot.Tick) {
	step := a.step(about)
	for i := range int(about) + 2 {
		ticks = append(ticks, tickAt((math.Ceil(a.min/step)+float64(i))*step))
	}
	return ticks
}

func (a axis) logTicks(about float64) (ticks []plot.Tick) {
	decades := math.Log10(a.max / a.min)
	multiples := []float64{1}
	if 3*decades <= about+3 {
		multiples = []float64{1, 2, 5}
	}
	stride := math.Ceil(decades / (about + 2))
	for e := math.Floor(math.Log10(a.min)); e <= math.Log10(a.max); e += stride {
		for _, m := range multiples {
			ticks = append(ticks, tickAt(m*math.Pow(10, e)))
		}
	}
	return ticks
}

func tickAt(v float64) plot.Tick {
	// Rounding hides the error of a sum such as 0.1 + 0.2.
	return plot.Tick{Value: v, Label: humanize.Commaf(math.Round(v*1e6) / 1e6)}
}
