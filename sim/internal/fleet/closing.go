package fleet

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/observe"
)

const (
	haltGrace = 500 * time.Millisecond
	// landing is how long frames in flight get to arrive by themselves before the relay is asked about them.
	landing = 300 * time.Millisecond
)

// closing brings one workspace to rest after the load, so that whatever is missing then is provably missing.
type closing struct {
	*workspace
	*clock.Script
	deadline time.Duration
	ending   observe.Ending
}

func (w *workspace) closeAt(end time.Duration) {
	drain := w.Plan.Scenario.Drain.D()
	c := &closing{workspace: w, Script: w.Clock.Script(), deadline: end + drain}
	c.Do(func() {
		w.Loading = false
		for _, d := range w.Standing() {
			d.Hurry()
		}
	})
	c.wait(0, func() bool { return w.probe == nil || w.probe.Finished() })
	// Each wait leaves time for the steps after it, in case an outbox never empties or a frame never comes.
	c.wait(drain/3, func() bool { return c.all(w.Idle) })
	c.Within(landing, c.nothingMissing)
	c.flush()
	c.Do(func() {
		for i := 0; i < len(w.Modules) && c.ending.Flushed; i++ {
			w.Modules[i].Prompt()
		}
	})
	c.flush()
	c.wait(drain/6, func() bool {
		_, awaited := w.Ledger.Missing()
		return !awaited
	})
	c.flush()
	c.Do(func() { observe.Emit(w.Stream, observe.Auditing(c.ending)) })
	for _, m := range w.Modules {
		c.Until(func() bool { return c.closed || m.Audit(c.deadline) })
	}
	c.Do(func() { w.close(c.ending) })
	c.Start(end)
}

// wait adds a step that ends when done says so, or when only spare is left before the deadline.
func (c *closing) wait(spare time.Duration, done func() bool) {
	c.Until(func() bool { return c.closed || done() || c.Now() >= c.deadline-spare })
}

func (c *closing) all(holds func(*device.Device) bool) bool {
	return !slices.ContainsFunc(c.Standing(), func(d *device.Device) bool { return !holds(d) })
}

func (c *closing) nothingMissing() bool {
	some, _ := c.Ledger.Missing()
	return !some
}

// flush adds a step in which every device makes two round trips, unless nothing is missing. The first answers show that
// all which was sent has been fanned out, and the second that whatever shares a queue with them has arrived.
func (c *closing) flush() {
	var r *device.RoundTrip
	answered := 0
	c.Do(func() { c.ending = observe.Ending{} })
	c.wait(0, func() bool {
		if r != nil {
			if !r.Over() {
				return false
			}
			answered++
			if !r.Answered() {
				answered = 0
			}
			r = nil
		}
		switch {
		case !c.all((*device.Device).CaughtUp):
			answered = 0
		case answered == 2, answered == 0 && c.nothingMissing():
			c.ending.Flushed = true
		default:
			r = device.NewRoundTrip(c.Standing()...)
		}
		return c.ending.Flushed
	})
}

func (w *workspace) close(ending observe.Ending) {
	if w.closed {
		return
	}
	w.closed, w.Halted = true, true
	if w.probe != nil && !w.probe.Finished() {
		w.probe.Stop()
		w.Tally.Doubt(fmt.Sprintf("The %s event at %s had not finished when the run ended.", w.probe.Event.Do, w.probe.Event.At))
	}
	observe.Emit(w.Stream, ending)
	observe.Emit(w.Stream, observe.Ended(ending))
	observe.Emit(w.Stream, observe.Report{})
	w.Stream.Close()
	for i := range w.links {
		w.links[i].Mute()
	}
	w.fleet.closed()
}
