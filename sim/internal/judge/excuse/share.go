package excuse

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/observe"
)

// This file tells the other shards of a workspace what hinders a device, since that also holds up what it sends to theirs.

// retellAfter is how far a device's way back must have moved to be told again. It moves with each frame of a backlog.
const retellAfter = 100 * time.Millisecond

// standing is a device's state, as it is told to other shards. Its times are relative to the moment at which it was told.
type standing struct {
	Device                 int
	Ready                  bool
	Faults                 int32
	HealthyFrom, DrainedAt time.Duration
	// Newest is nil for a device that nothing has hindered.
	Newest *toldSpan
	// Break is the newest stretch in which a fault of the relay was on for it, or nil.
	Break *toldSpan
}

type toldSpan struct {
	From, To, UndoneAt time.Duration
	Reason             results.Excuse
	OnlyDelays         bool
	Adds               time.Duration
}

// ration is an observe.OverBudget whose times count from the moment of the fact.
type ration observe.OverBudget

// Share keeps the workspace's excuses in step with those of its other shards.
func (w *Workspace) Share(s *observe.Stream, f *feed.Feed) {
	w.tell = feed.Open(f, w.takeStanding)
	tellRation := feed.Open(f, func(r ration, when feed.When) {
		w.rations[r.Device] = w.rations[r.Device].add(newSpan(when.Earliest+r.From, when.Latest+r.Until, results.OverBudget))
	})
	observe.On(s, func(o observe.OverBudget) { tellRation(ration{o.Device, o.From - w.clock.Now, o.Until - w.clock.Now}) })
	observe.On(s, func(o observe.FaultBegan) { w.Tell(o.Device) })
	observe.On(s, func(o observe.FaultEnded) { w.Tell(o.Device) })
	observe.On(s, func(o observe.Closed) { w.Tell(o.Device) })
	observe.On(s, func(o observe.Ready) { w.Tell(o.Device) })
}

// Tell gives the other shards a device's state.
func (w *Workspace) Tell(device int) {
	if w.tell == nil {
		return
	}
	d, now := &w.devices[device], w.clock.Now
	s := standing{Device: device, Ready: d.ready, Faults: d.faults, HealthyFrom: d.healthyFrom - now, DrainedAt: d.drainedAt - now}
	s.Newest, s.Break = d.spans.told(now), d.breaks.told(now)
	d.toldHealthyFrom = d.healthyFrom
	w.tell(s)
}

func (w *Workspace) takeStanding(s standing, when feed.When) {
	d := &w.devices[s.Device]
	if d.ready, d.faults = s.Ready, s.Faults; s.Newest == nil {
		return
	}
	d.healthyFrom, d.drainedAt = when.Latest+s.HealthyFrom, when.Latest+s.DrainedAt
	d.spans, d.breaks = d.spans.take(s.Newest, when), d.breaks.take(s.Break, when)
}

// told is the newest span, dated from now. It is nil if there is none.
func (all spans) told(now time.Duration) *toldSpan {
	if len(all) == 0 {
		return nil
	}
	s := all[len(all)-1]
	return &toldSpan{s.from - now, s.to - now, s.undoneAt - now, s.reason, s.onlyDelays, s.adds}
}

// take puts a span that another shard told in the place of what was known of it. It may be nil.
func (all spans) take(told *toldSpan, when feed.When) spans {
	if told == nil {
		return all
	}
	s := span{when.Earliest + told.From, when.Latest + told.To, when.Latest + told.UndoneAt, told.Reason, told.OnlyDelays, told.Adds}
	if n := len(all); n > 0 && all[n-1].to >= s.from {
		s.from, all = min(s.from, all[n-1].from), all[:n-1]
	}
	return all.add(s)
}

// Ready reports whether a device, in whichever shard, is connected and has caught up.
func (w *Workspace) Ready(device int) bool { return w.devices[device].ready }
