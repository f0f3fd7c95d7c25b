package probe

import (
	"fmt"
	"time"

	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/traffic/beats"
	"wealdsim/sim/internal/wire"
)

// Limits is what the subject found at the edges of the beat limits.
type Limits struct {
	*Trial
	// Largest is one beat of the largest size, and Oversize one of a byte more.
	Largest, Oversize Volley
	// Burst is beats sent as fast as the relay handled them, until it refused one. It took Took, from the first of Largest.
	Burst Volley
	Took  time.Duration
	// Paced is sent only if the burst ended short of the budget. It is beats at the budget's own rate, for the rest of the minute.
	Paced Volley
	// Afterwards is one more beat, once that minute is over.
	Afterwards Volley
}

// Volley is some beats and what became of them.
type Volley struct {
	Sent, Delivered int
	Refusals        []wire.Error
}

// Accepted is how many of them the relay did not refuse.
func (v Volley) Accepted() int { return v.Sent - len(v.Refusals) }

// Stated is the budget that the relay's first refusal in the burst states, or 0.
func (l Limits) Stated() int {
	if len(l.Burst.Refusals) == 0 {
		return 0
	}
	return l.Burst.Refusals[0].Limit()
}

// limits walks up to the size limit and the budget, and waits for the budget to return.
func (p *Probe) limits() {
	var outcome Limits
	var opened, handled time.Duration
	sent, taken := map[*Volley]*[]*beats.Beat{}, 0
	// volley adds steps that send beats, and then those that collect the refusals which they drew.
	volley := func(v *Volley, send func(into *[]*beats.Beat)) {
		sent[v] = new([]*beats.Beat)
		send(sent[v])
		p.roundTrip(p.subject)
		p.Do(func() { v.Sent, v.Refusals, taken = len(*sent[v]), p.trial.Refusals[taken:], len(p.trial.Refusals) })
	}
	one := func(size int) func(*[]*beats.Beat) {
		return func(into *[]*beats.Beat) {
			p.Do(func() {
				p.tell(plan.Subject, fmt.Sprintf("sends a beat of %d bytes", size))
				*into = append(*into, p.beat(p.subject, beats.Style{Size: size}))
			})
		}
	}

	p.startTrial()
	p.Do(func() { outcome.Trial, opened = p.trial, p.Now() })
	volley(&outcome.Largest, one(wire.MaxBeat))
	p.Do(func() { handled = p.Now() })
	volley(&outcome.Oversize, one(wire.MaxBeat+1))
	volley(&outcome.Burst, p.exhaustBeats)
	p.Do(func() { outcome.Took = p.Now() - opened })
	volley(&outcome.Paced, func(into *[]*beats.Beat) {
		p.Do(func() { p.paceBeats(outcome, opened, into) })
		p.Until(func() bool {
			return len(outcome.Burst.Refusals) == 0 || p.trial.over || p.Now() > handled+plan.BudgetWindow+time.Second
		})
	})
	volley(&outcome.Afterwards, one(256))
	p.roundTrip(p.bystander)
	p.await(func() bool {
		all := true
		for v, beats := range sent {
			v.Delivered = delivered(*beats)
			all = all && v.Delivered >= v.Accepted()
		}
		return all
	})
	p.Do(func() { observe.Emit(p.Stream, outcome) })
}

// paceBeats offers the rest of the budget evenly, since a token bucket may allow less at once than it does in a minute.
func (p *Probe) paceBeats(l Limits, opened time.Duration, into *[]*beats.Beat) {
	budget := min(max(l.Stated(), wire.PublishedBeatBudget), mostBeats)
	if len(l.Burst.Refusals) == 0 || l.Largest.Accepted()+l.Burst.Accepted() >= budget {
		return
	}
	load := clock.Load{Start: p.Now(), End: opened + plan.BudgetWindow - time.Second/4, Rate: float64(budget) / 60, Offset: 1}
	p.Clock.Pace(load, func(time.Duration) bool {
		*into = append(*into, p.beat(p.subject, beats.Style{}))
		return !p.trial.over
	})
}
