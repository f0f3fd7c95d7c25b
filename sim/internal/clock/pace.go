package clock

import (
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

// interval is the time from a send to the next. It asks a constant pacer for
// the rate of the moment, since vegeta's linear pacer is far off near zero and runs away when falling.
func (l Load) interval(at time.Duration) time.Duration {
	rate := l.Rate
	if l.RampTo > 0 {
		rate += (l.RampTo - l.Rate) * float64(at-l.Start) / float64(l.End-l.Start)
	}
	wait, _ := vegeta.ConstantPacer{Freq: 1, Per: time.Duration(float64(time.Second) / rate)}.Pace(0, 0)
	return wait
}

// Pace calls send for each moment of the load, with the time at which it was due.
// It ends early if send returns false. A rate of zero sends nothing.
func (c *Clock) Pace(l Load, send func(due time.Duration) bool) {
	if l.Rate <= 0 {
		return
	}
	due := l.Start + time.Duration(l.Offset*float64(l.interval(l.Start)))
	var fire func()
	fire = func() {
		if !send(due) {
			return
		}
		if due += l.interval(due); due < l.End {
			c.At(due, fire)
		}
	}
	if due < l.End {
		c.At(due, fire)
	}
}
