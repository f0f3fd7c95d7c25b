package membership

import (
	"errors"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/plan"
)

// A restore takes the access set back too, and a relay does not promise otherwise. So who has joined or left since the backup began is left
// to try the restored relay for republishAfter, and is counted if it finds the old set. The admin then publishes the right one again.
const republishAfter = tryEvery + time.Second

func (m *Module) followRestores() {
	w, backedUpAt := m.w, clock.Never
	// stale says that the restored relay may have an older set, and waiting that the admin has yet to come back to it.
	var stale, waiting bool
	var lapsed []*Outcast
	var lockedOut members.Set
	republished := func(struct{}, feed.When) {
		m.unfinished, stale = m.unfinished-1, false
		for _, o := range lapsed {
			if o.letIn {
				w.Tally.Count(results.RemovedBackIn, 1)
			}
			o.RemovedAt, o.TurnedAway, o.event = w.Now(), false, -1
			o.tell("is left out again, by the set that follows the restore")
		}
		for device := range lockedOut.All {
			w.Tally.Count(results.JoinedLockedOut, 1)
			w.Devices[device].Hurry()
		}
		lapsed, lockedOut = nil, members.Set{}
	}
	tell := feed.Open(w.Feed, republished)
	observe.On(w.Stream, func(observe.BackingUp) { backedUpAt = w.Now() })
	observe.On(w.Stream, func(observe.Restored) {
		if m.changedAt < backedUpAt || stale {
			return
		}
		m.unfinished, stale, waiting = m.unfinished+1, true, w.Layout.Holds(0)
		for _, o := range m.outcasts {
			if o.RemovedAt != clock.Never && o.RemovedAt >= backedUpAt && o.stage != readmitted {
				o.RemovedAt, o.letIn, lapsed = clock.Never, false, append(lapsed, o)
			}
		}
	})
	observe.On(w.Stream, func(o observe.NotConnected) {
		if stale && o.Device >= w.Layout.Founding() && errors.Is(o.Err, cause.Denied) {
			lockedOut.Add(o.Device)
		}
	})
	observe.On(w.Stream, func(observe.Connected) {
		if !waiting {
			return
		}
		waiting = false
		w.Clock.After(republishAfter, func() {
			m.Publish(plan.Change{}, func() {
				tell(struct{}{})
				republished(struct{}{}, feed.When{})
			})
		})
	})
}
