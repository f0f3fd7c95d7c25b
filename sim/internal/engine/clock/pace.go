package clock

import (
	"math"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"
)

// Load is an open-loop schedule: its sends fall due whatever became of the earlier ones.
type Load struct {
	Start, End time.Duration
	// Rate is sends a second at Start. If RampTo is set, the rate moves to it evenly by End.
	Rate, RampTo float64
	// Offset, from 0 to 1, is how far into its first interval the first send falls.
	Offset float64
}

// after returns the time, from at, by which that many more sends have fallen due, or Never. It asks a constant pacer for the mean
// rate of that stretch, since vegeta's linear pacer is far off near zero and runs away when falling.
func (l Load) after(at time.Duration, sends float64) time.Duration {
	rate := l.Rate
	if l.RampTo > 0 {
		slope := (l.RampTo - l.Rate) / (l.End - l.Start).Seconds()
		rate += slope * (at - l.Start).Seconds()
		finalSquared := rate*rate + 2*slope*sends
		if finalSquared < 0 {
			return Never
		}
		rate = (rate + math.Sqrt(finalSquared)) / 2
	}
	wait, _ := vegeta.ConstantPacer{Freq: 1, Per: time.Duration(float64(time.Second) / rate)}.Pace(0, 0)
	return at + time.Duration(sends*float64(wait))
}

// Pace calls send for each moment of the load, with the time at which it was due.
// It ends early if send returns false. A rate of zero sends nothing.
func (c *Clock) Pace(l Load, send func(due time.Duration) bool) {
	if l.Rate <= 0 || l.End <= l.Start {
		return
	}
	due := l.after(l.Start, l.Offset)
	var fire func()
	fire = func() {
		if !send(due) {
			return
		}
		if due = l.after(due, 1); due < l.End {
			c.At(due, fire)
		}
	}
	if due < l.End {
		c.At(due, fire)
	}
}
