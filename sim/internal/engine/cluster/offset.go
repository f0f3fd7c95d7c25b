package cluster

import (
	"time"

	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/engine/feed"
)

// This file places another worker's moments on our clock. The time of day plays no part: a message arrives after it was
// sent, so each one bounds how far apart two running clocks are, and the messages of the two directions bound it on both sides.

const (
	// A bound is kept for between one and two offsetWindows, and drift is how far two clocks may part in that time.
	offsetWindow = time.Second
	drift        = 2 * time.Millisecond
	// unbounded stands in for the width of a bound that the other worker has not yet sent.
	unbounded = time.Second
)

// offset is the most that another worker's clock can be behind ours, judged from its messages in this window of time and the one before.
type offset struct {
	window        time.Duration
	newer, former time.Duration
}

func newOffset() offset { return offset{newer: clock.Never, former: clock.Never} }

// note tightens the bound with one message: when it was sent on their clock, and when it arrived on ours.
func (o *offset) note(sent, came time.Duration) {
	if window := came / offsetWindow; window != o.window {
		o.window, o.newer, o.former = window, clock.Never, o.newer
	}
	o.newer = min(o.newer, came-sent)
}

func (o *offset) behind() time.Duration { return min(o.newer, o.former) }

// translate places one of their moments. ahead is the most that their clock can be ahead of ours, as they have found it.
func (o *offset) translate(at, ahead time.Duration) feed.When {
	latest, earliest := at+o.behind(), at-ahead
	if ahead == clock.Never {
		earliest = latest - unbounded
	}
	// The two cross if one clock has stood still.
	return feed.When{Earliest: min(earliest, latest) - drift, Latest: max(earliest, latest) + drift, Afar: true}
}
