package probe

import (
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// Limits is what the subject found at the edges of the limits on beats, commits or signals.
type Limits struct {
	*Episode
	Kind
	// Largest is one frame of the largest size, and Oversize one of a byte more.
	Largest, Oversize Volley
	// Burst is frames sent as fast as the relay handled them, until it refused one. Took is the time from sending Largest to the end of Burst.
	Burst Volley
	Took  time.Duration
	// Paced is sent only if the burst ended short of the budget. It is frames at the budget's own rate, for the rest of the minute.
	Paced Volley
	// Afterwards is one more frame, sent once that minute is over.
	Afterwards Volley
}

// Volley is some frames and what became of them.
type Volley struct {
	Sent, Delivered int
	Refusals        []wire.Error
}

// Accepted is how many of them the relay did not refuse.
func (v Volley) Accepted() int { return v.Sent - len(v.Refusals) }

// Stated is the budget that the relay's first refusal states, or 0.
func (v Volley) Stated() int {
	if len(v.Refusals) == 0 {
		return 0
	}
	return v.Refusals[0].Limit()
}

// limits tries frames at and just over the size limit, sends until the budget is spent, and then waits for the budget to return.
func (p *Probe) limits() {
	k := p.kindOf(p.Event.Of)
	outcome, largest := Limits{Kind: k.Kind}, k.Size
	if p.Reused && k.Of == scenarios.OfCommits {
		largest = 0 // it would stay in the group, and be replayed to every later run
	}
	var opened, handled time.Duration
	sent, taken := map[*Volley]*[]frame{}, 0
	// volley adds steps that send frames, and then those that collect the refusals which they drew.
	volley := func(v *Volley, send func(into *[]frame)) {
		sent[v] = new([]frame)
		send(sent[v])
		p.roundTrip(p.subject)
		p.Do(func() { v.Sent, v.Refusals, taken = len(*sent[v]), p.episode.Refusals[taken:], len(p.episode.Refusals) })
	}
	one := func(size int) func(*[]frame) {
		return func(into *[]frame) {
			p.Do(func() {
				p.tell(plan.Subject, "sends "+k.Sized(size))
				*into = append(*into, k.send(p.subject, size))
			})
		}
	}

	p.startEpisode()
	k.prepare(p.subject)
	p.Do(func() { outcome.Episode, opened = p.episode, p.Now() })
	volley(&outcome.Largest, one(largest))
	p.Do(func() { handled = p.Now() })
	volley(&outcome.Oversize, one(k.Size+1))
	volley(&outcome.Burst, func(into *[]frame) { p.exhaust(k, into) })
	p.Do(func() { outcome.Took = p.Now() - opened })
	volley(&outcome.Paced, func(into *[]frame) {
		p.Do(func() { p.pace(k, outcome, opened, into) })
		p.Until(func() bool {
			return len(outcome.Burst.Refusals) == 0 || p.episode.over || p.Now() > handled+plan.BudgetWindow+time.Second
		})
	})
	volley(&outcome.Afterwards, one(0))
	p.roundTrip(p.bystander)
	p.await(func() bool {
		all := true
		for v, frames := range sent {
			v.Delivered = delivered(*frames)
			all = all && v.Delivered >= v.Accepted()
		}
		return all
	})
	p.Do(func() { observe.Emit(p.Stream, outcome) })
	k.finish()
}

// pace offers the rest of the budget evenly, since a token bucket may allow less at once than it does in a minute.
func (p *Probe) pace(k kind, l Limits, opened time.Duration, into *[]frame) {
	budget := min(max(l.Burst.Stated(), k.Budget), mostFrames)
	if len(l.Burst.Refusals) == 0 || l.Largest.Accepted()+l.Burst.Accepted() >= budget {
		return
	}
	load := clock.Load{Start: p.Now(), End: opened + plan.BudgetWindow - time.Second/4, Rate: float64(budget) / 60, Offset: 1}
	p.Clock.Pace(load, func(time.Duration) bool {
		*into = append(*into, k.send(p.subject, 0))
		return !p.episode.over
	})
}
