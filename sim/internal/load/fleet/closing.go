package fleet

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
)

const (
	haltGrace = 500 * time.Millisecond
	// landing is how long frames in flight get to arrive by themselves before the relay is asked about them.
	landing = 300 * time.Millisecond
)

// What a shard can report of its devices when the shards are polled. feed.GoesOn adds that the step has time left.
const (
	done feed.Ballot = feed.GoesOn << (1 + iota)
	tripAnswered
	caughtUp
	nothingMissing
)

// closing brings one workspace to rest after the load, so that whatever is missing then is provably missing.
// All of its shards take each step together.
type closing struct {
	*workspace
	*clock.Script
	deadline time.Duration
	// until is when the present step must end.
	until   time.Duration
	flushed bool
}

func (w *workspace) closeAt(end time.Duration) {
	drain := w.Plan.Scenario.Drain.D()
	c := &closing{workspace: w, Script: w.Clock.Script(), deadline: end + drain}
	w.Feed.Decided = c.Wake
	if w.Plan.Has(scenarios.Restore) {
		c.Do(func() { w.Loading = false })
		c.outlastRestores()
	}
	c.Do(func() {
		w.Loading = false
		for _, d := range w.Standing() {
			d.Hurry()
		}
	})
	c.wait(c.sparing(0), func() bool { return w.probe == nil || w.probe.Finished() })
	// Each wait leaves time for the steps after it, in case an outbox never empties or a frame never comes.
	c.wait(c.sparing(drain/3), func() bool { return c.all(w.Idle) })
	c.wait(func() time.Duration { return w.Now() + landing }, c.nothingMissing)
	c.flush()
	c.Do(func() {
		for i := 0; i < len(w.Modules) && c.flushed; i++ {
			w.Modules[i].Prompt()
		}
	})
	c.flush()
	c.wait(c.sparing(drain/6), func() bool {
		_, awaited := w.Ledger.Missing()
		return !awaited
	})
	c.flush()
	c.Do(func() { observe.Emit(w.Stream, observe.Auditing{Flushed: c.flushed}) })
	for _, m := range w.Modules {
		audited := false
		c.agree(func() feed.Ballot {
			audited = audited || m.Audit(c.deadline)
			return says(audited, done)
		}, func(all feed.Ballot) bool { return all&done != 0 })
	}
	c.Do(func() { w.close(c.flushed) })
	c.Start(end)
}

func says(holds bool, statement feed.Ballot) feed.Ballot {
	if holds {
		return statement
	}
	return 0
}

// agree adds a step that polls the shards again and again, until decide says that it is over.
func (c *closing) agree(vote func() feed.Ballot, decide func(all feed.Ballot) (over bool)) {
	c.Until(func() bool {
		if c.closed {
			return true
		}
		all, decided := c.Feed.Poll(func() feed.Ballot { return vote() | says(c.Now() < c.until, feed.GoesOn) })
		return decided && decide(all)
	})
}

// sparing is the limit of a step that must leave that much time before the deadline.
func (c *closing) sparing(spare time.Duration) func() time.Duration {
	return func() time.Duration { return c.deadline - spare }
}

// wait adds a step that ends when holds is true on every shard, or at a limit that is worked out when the step begins.
func (c *closing) wait(limit func() time.Duration, holds func() bool) {
	c.Do(func() { c.until = limit() })
	c.agree(func() feed.Ballot { return says(holds(), done) }, func(all feed.Ballot) bool { return all&done != 0 || all&feed.GoesOn == 0 })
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
	c.Do(func() { c.flushed, c.until = false, c.deadline })
	c.agree(func() feed.Ballot {
		if r != nil && !r.Over() {
			return 0
		}
		return done | says(r != nil && r.Answered(), tripAnswered) | says(c.all((*device.Device).CaughtUp), caughtUp) | says(c.nothingMissing(), nothingMissing)
	}, func(all feed.Ballot) bool {
		if all&feed.GoesOn == 0 || all&done == 0 {
			return all&feed.GoesOn == 0
		}
		if answered++; all&tripAnswered == 0 {
			answered = 0
		}
		switch r = nil; {
		case all&caughtUp == 0:
			answered = 0
		case answered == 2, answered == 0 && all&nothingMissing != 0:
			c.flushed = true
		default:
			r = device.NewRoundTrip(c.Standing()...)
		}
		return c.flushed
	})
}

// close ends the record. flushed is as in observe.Ending.
func (w *workspace) close(flushed bool) {
	if w.closed {
		return
	}
	w.closed, w.Halted = true, true
	if w.probe != nil && !w.probe.Finished() {
		w.probe.Stop()
		w.Tally.Doubt(results.Untested, fmt.Sprintf("The %s event at %s had not finished when the run ended.", w.probe.Event.Do, w.probe.Event.At))
	}
	observe.Emit(w.Stream, observe.Ending{Flushed: flushed})
	observe.Emit(w.Stream, observe.Ended{Flushed: flushed})
	observe.Emit(w.Stream, observe.Report{})
	w.Stream.Close()
	w.Feed.Leave()
	for i := range w.links {
		w.links[i].Mute()
	}
	w.fleet.closed()
}
