package probe

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/membership"
)

// Removal is the outcome of a probe-removal. Unfilled says that the whole flood reached the subject, so that its queue was never full.
// Took is how long the relay took over the set that leaves the subject out, if it took that and the one before it.
type Removal struct {
	*Episode
	Unfilled bool
	Took     time.Duration
}

// removal leaves four keys out of the access set, each in a different state: one has two connections, one is in the middle of a handshake, one is away,
// and the subject has stopped reading under a flood. The subject reads again only well after the relay's deadline for closing its connection.
func (p *Probe) removal() {
	m, spares := membership.Of(p.Workspace), p.Devices[p.Layout.Standing():]
	s := &stalled{Probe: p, stall: p.Flood, Cell: Cell{Among: p.Flood.Among}}
	var entering []*membership.Outcast
	var subject *membership.Outcast
	p.startEpisode()
	p.Do(s.stopReading)
	s.pour(0, s.stall.Sends)
	p.Do(func() {
		twice, midway, away := spares[0], spares[2], spares[3]
		entering = []*membership.Outcast{m.CastOut(twice, twice.Index), m.CastOut(spares[1], twice.Index), m.CastOut(midway, midway.Index)}
		for _, o := range entering {
			o.Enter(o.Device == midway.Index)
		}
		m.CastOut(away, away.Index)
	})
	// A relay waits 10 s for an AUTH, and this must leave time to publish the sets.
	p.Within(5*time.Second, func() bool {
		return !slices.ContainsFunc(entering, func(o *membership.Outcast) bool { return !o.Entered() })
	})
	p.Do(func() {
		if subject = m.CastOut(p.subject, plan.Subject); subject.Connected() {
			subject.Was = fmt.Sprintf("not reading, under a flood of %s", p.Flood.Volume)
		}
		for _, c := range []plan.Change{{From: spares[0].Index, To: p.Layout.Size}, {From: plan.Subject, To: plan.Subject + 1}} {
			m.Publish(c, func() { m.Removed(c.From, c.To) })
		}
	})
	p.Within(2*patience+policy.RemovalGrace, func() bool { return p.Now()-subject.RemovedAt > policy.RemovalGrace+4*time.Second })
	p.Do(func() {
		s.resume()
		observe.Emit(p.Stream, observe.FaultEnded{Device: plan.Subject})
	})
	p.Within(2*patience, m.Settled)
	p.Do(func() {
		outcome := Removal{Episode: p.episode, Unfilled: subject.Pushes >= s.stall.Sends}
		if subject.RemovedAt != clock.Never {
			outcome.Took = subject.RemovedAt - entering[0].RemovedAt
		}
		observe.Emit(p.Stream, outcome)
	})
}
