// Package clock is the time and the timers that devices, probes and the judge use in place of
// the wall clock. An engine moves it, in real or in virtual time.
package clock

import (
	"math"
	"time"
)

// Never is later than any moment of a run.
const Never = time.Duration(math.MaxInt64 / 2)

// Clock counts from the moment that the first device starts to connect. It is not safe for concurrent use.
type Clock struct {
	// Now is set by the engine before it hands over a frame or fires a timer.
	Now time.Duration
	// Epoch is the wall-clock time at Now zero.
	Epoch time.Time

	timers []timer // a heap with four children to a node, which is shallower in a large fleet
	set    uint64
}

type timer struct {
	at    time.Duration
	order uint64 // timers for one moment fire in the order in which they were set
	fire  func()
}

func (t *timer) before(o *timer) bool { return t.at < o.at || (t.at == o.at && t.order < o.order) }

// Wall is the time of day.
func (c *Clock) Wall() time.Time { return c.Epoch.Add(c.Now) }

// Millis is the time of day as the protocol writes it.
func (c *Clock) Millis() uint64 { return uint64(c.Wall().UnixMilli()) }

// After sets a timer d from now.
func (c *Clock) After(d time.Duration, fire func()) { c.At(c.Now+d, fire) }

// At sets a timer. It cannot be cancelled: one that is no longer wanted must find that out when it fires.
func (c *Clock) At(at time.Duration, fire func()) {
	c.set++
	t := timer{at, c.set, fire}
	i := len(c.timers)
	c.timers = append(c.timers, t)
	for ; i > 0 && t.before(&c.timers[(i-1)/4]); i = (i - 1) / 4 {
		c.timers[i] = c.timers[(i-1)/4]
	}
	c.timers[i] = t
}

// Next is when the earliest timer is due, or Never.
func (c *Clock) Next() time.Duration {
	if len(c.timers) == 0 {
		return Never
	}
	return c.timers[0].at
}

// Fire runs the earliest timer, first moving Now up to it if need be.
func (c *Clock) Fire() {
	first, n := c.timers[0], len(c.timers)-1
	last := c.timers[n]
	c.timers[n] = timer{}
	c.timers = c.timers[:n]
	for i := 0; i < n; {
		least, child := &last, -1
		for j := 4*i + 1; j <= 4*i+4 && j < n; j++ {
			if c.timers[j].before(least) {
				least, child = &c.timers[j], j
			}
		}
		c.timers[i] = *least
		if i = child; i < 0 {
			break
		}
	}
	c.Now = max(c.Now, first.at)
	first.fire()
}

// RunUntil fires every timer up to a moment, and moves Now there.
func (c *Clock) RunUntil(at time.Duration) {
	for c.Next() <= at {
		c.Fire()
	}
	c.Now = at
}
