package probe

import (
	"sync"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/chaos"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// The backlog is the most that a relay sends for one request, which is more than the kernel's buffers take in.
	backlogEnvelopes, backlogSize = 255, 27 << 10
	backlogRate                   = 100
	// readingRate is an ordinary home connection, of about 12 Mbit/s.
	readingRate = scenarios.Bandwidth(3 << 19)
)

// CaughtUp says that the subject has fetched a backlog twice over, while reading all the time. Whether it
// was cut off for that is in the observations of its connection.
type CaughtUp struct{ *Episode }

// catchUp has the subject ask for a backlog while the relay is still sending it. A relay that sizes
// its answer for an empty queue overfills the queue itself, and then takes the reader for a stalled one.
func (p *Probe) catchUp() {
	var last *envelopes.Envelope
	var undo, speakAgain func()
	answered := false
	p.startEpisode()
	p.sendAtRate(backlogEnvelopes, backlogRate, func(_ int, due time.Duration) { last = envelopes.Of(p.Workspace).Write(p.writer, 0, backlogSize, due) })
	p.Within(patience, func() bool { return last.Acked() && !last.Lacks(plan.Subject) && p.Idle(p.subject) })
	p.Do(func() {
		observe.Emit(p.Stream, observe.FaultBegan{Device: plan.Subject, OnlyDelays: true})
		undo = p.Links[plan.Subject].Apply(scenarios.Down, chaos.Throttled(readingRate))
		p.subject.Refetch(0)
		p.subject.Ask(0, wire.Opening(p.Heads[0]+1, nil), func([]wire.Range) {
			answered = true
			p.Clock.After(0, func() { speakAgain() }) // a device that is offline answers at once, before speakAgain is set
		})
		// The answer may rightly fill the queue, and a relay may hang up on a further request whose own answer then does not fit.
		speakAgain = sync.OnceFunc(p.Links[plan.Subject].Apply(scenarios.Up, chaos.Shape{Stalls: 1}))
	})
	p.Within(2*patience, func() bool { return p.episode.over || (answered && p.subject.CaughtUp()) })
	p.Do(func() {
		p.episode.Unanswered = p.episode.Unanswered || !p.subject.CaughtUp()
		observe.Emit(p.Stream, CaughtUp{p.episode})
		observe.Emit(p.Stream, observe.FaultEnded{Device: plan.Subject, OnlyDelays: true})
		undo()
		speakAgain() // if no answer came, the subject could otherwise never reconnect
	})
}
