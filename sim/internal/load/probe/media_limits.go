package probe

import (
	"fmt"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
)

// MediaLimits is what the subject found at the edges of the limits on media. A relay
// refuses media at most once a second, so a volley's refusals do not count its losses.
type MediaLimits struct {
	*Episode
	// Largest is one frame of the largest size, and Oversize one of a byte more.
	Largest, Oversize Volley
	// Burst is several seconds' worth of one stream, sent at once. Took is how long the relay took to handle it.
	Burst Volley
	Took  time.Duration
	// Afterwards is one more frame, sent once the stream's budget must have returned.
	Afterwards Volley
}

func (p *Probe) mediaLimits() {
	k := p.kindOf(scenarios.OfMedia)
	var outcome MediaLimits
	// volley adds the steps that wait for the stream's budget to return, send n frames, and wait until at least due of them have arrived.
	volley := func(v *Volley, n, size, due int) {
		var sent []frame
		var began time.Duration
		var before int
		p.Sleep(2 * time.Second).Do(func() {
			began, before = p.Now(), len(p.episode.Refusals)
			p.tell(plan.Subject, fmt.Sprintf("sends %s, %d times", k.Sized(size), n))
			for range n {
				sent = append(sent, k.send(p.subject, size))
			}
		})
		p.roundTrip(p.subject)
		p.Do(func() {
			if v == &outcome.Burst {
				outcome.Took = p.Now() - began
			}
		})
		p.roundTrip(p.bystander)
		p.Within(policy.Patience, func() bool { return p.episode.Spoiled != "" || delivered(sent) >= due })
		p.Do(func() { *v = Volley{n, delivered(sent), p.episode.Refusals[before:]} })
	}
	p.startEpisode()
	k.prepare(p.subject)
	volley(&outcome.Largest, 1, k.Size, 1)
	volley(&outcome.Oversize, 1, k.Size+1, 0)
	volley(&outcome.Burst, 4*k.Budget, 0, k.Budget)
	volley(&outcome.Afterwards, 1, 0, 1)
	p.Do(func() {
		outcome.Episode = p.episode
		observe.Emit(p.Stream, outcome)
	})
	k.finish()
}
