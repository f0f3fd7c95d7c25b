package fleet

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/sim/internal/check"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/wire"
)

const (
	haltGrace = 500 * time.Millisecond
	// landing is how long frames in flight get to arrive by themselves before the relay is asked about them.
	landing         = 300 * time.Millisecond
	closingEnvelope = 140
)

// closing brings one workspace to rest after the load, so that whatever is missing then is provably missing.
type closing struct {
	*workspace
	*clock.Script
	deadline  time.Duration
	flushedAt time.Duration
}

func (w *workspace) closeAt(end time.Duration) {
	drain := w.fleet.Plan.Scenario.Drain.D()
	c := &closing{workspace: w, Script: w.home.Clock.Script(), deadline: end + drain}
	ledger := w.home.Ledger
	c.Do(func() {
		w.home.Greets = false
		for _, d := range w.devices {
			d.Hurry()
		}
	})
	c.wait(func() bool { return w.rig == nil || w.rig.Finished() })
	// An outbox that never empties must leave time for the rest.
	c.wait(func() bool { return c.all((*device.Device).Idle) || c.now() > c.deadline-drain/3 })
	c.Within(landing, func() bool { return !ledger.InFlight() })
	c.flush()
	c.Do(func() {
		// One more envelope draws out a notice that is owed, or shows the hole for what it is.
		// A sender is passed over in fan-out, so it takes two.
		for g := 0; g < w.Groups && c.flushedAt != check.NotFlushed; g++ {
			for i := 0; ledger.Undelivered(g) && i < min(2, w.Size); i++ {
				w.devices[i].Write(g, closingEnvelope, c.now())
			}
		}
	})
	c.flush()
	for g := range w.Groups {
		c.audit(g)
	}
	c.Do(func() { w.close(c.flushedAt) })
	c.Start(end)
}

func (c *closing) now() time.Duration { return c.home.Clock.Now }

func (c *closing) wait(done func() bool) {
	c.Until(func() bool { return c.closed || done() || c.now() >= c.deadline })
}

func (c *closing) all(holds func(*device.Device) bool) bool {
	return !slices.ContainsFunc(c.devices, func(d *device.Device) bool { return !holds(d) })
}

func (c *closing) withoutPresence(d *device.Device) bool {
	return d.Record.RecentBeats() > 0 && (c.fleet.PresenceOff || !d.Roster.Available())
}

// flush adds a step in which every device asks twice: the first answers show that
// all which was sent has been fanned out, and the second that all of that has arrived.
func (c *closing) flush() {
	var b *device.Barrier
	var askedAt time.Duration
	passed := 0
	c.Do(func() { c.flushedAt = check.NotFlushed })
	c.wait(func() bool {
		if b != nil {
			if !b.Over() {
				return false
			}
			if passed++; !b.Passed() {
				passed = 0
			}
			b = nil
		}
		switch {
		case !c.all((*device.Device).CaughtUp):
			passed = 0
		case passed == 2:
			c.flushedAt = askedAt
		case passed == 0 && !c.home.Ledger.InFlight() && !slices.ContainsFunc(c.devices, c.withoutPresence):
			c.flushedAt = c.now()
		default:
			b, askedAt = device.NewBarrier(c.devices), c.now()
		}
		return c.flushedAt != check.NotFlushed
	})
}

// audit adds a step that asks the relay whether it still stores what it acknowledged.
func (c *closing) audit(g int) {
	auditor := c.devices[0]
	asking, audited := false, false
	c.wait(func() bool {
		if asking || audited {
			return audited
		}
		if question := c.home.Ledger.Audit(g); question == nil {
			audited = true
		} else {
			asking = true
			auditor.Ask(g, question, func(answer []wire.Range) {
				if asking = false; answer != nil && !c.closed {
					auditor.Record.Audited(g, answer)
					audited = true
				}
			})
		}
		return audited
	})
	c.Do(func() {
		if !audited && !c.closed && c.home.Ledger.Audit(g) != nil {
			auditor.Record.Audited(g, nil)
		}
	})
}

func (w *workspace) cutShort() { w.close(check.NotFlushed) }

func (w *workspace) close(flushedAt time.Duration) {
	if w.closed {
		return
	}
	w.closed, w.home.Halted = true, true
	if w.rig != nil && !w.rig.Finished() {
		w.rig.Stop()
		w.fleet.tally.Doubt(fmt.Sprintf("The %s event at %s had not finished when the run ended.", w.rig.Event.Do, w.rig.Event.At))
	}
	for i, d := range w.devices {
		if w.rig == nil {
			d.Record.Shows(d.Roster.Status((i+1)%w.Size, w.home.Clock.Now))
		}
	}
	w.home.Ledger.Close(flushedAt)
	for i := range w.members {
		w.members[i].link.Mute()
	}
	w.fleet.closed()
}
