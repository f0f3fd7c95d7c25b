package ledger

import (
	"slices"
	"time"

	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/protocol/wire"
)

// This file works out when a reader's queue at the relay could have been full. The evidence is the frames that did reach the
// reader: each was on its way from when it was sent until it arrived. Frames that never came do not count, or a relay that
// dropped enough of them would excuse itself.

// queue is what is known of one reader's queue.
type queue struct {
	// Sheddable frames are also counted by themselves, since they may have a lane of their own which other frames overtake.
	all, sheddable count
	// crowded are the stretches in which it could have been full, in order.
	crowded []stretch
}

type stretch struct{ from, to time.Duration }

// count is the frames that have come since one moment, and had all been sent by then.
type count struct {
	since, newestSent time.Duration
	frames            int32
}

// add counts a frame, and reports whether that makes a crowd, which was on its way from c.newestSent until c.since.
func (c *count) add(sentAt, now time.Duration, frames int32) bool {
	if sentAt > c.since || c.frames >= policy.Crowd {
		*c = count{since: now, newestSent: sentAt}
	}
	c.frames, c.newestSent = c.frames+frames, max(c.newestSent, sentAt)
	return c.frames >= policy.Crowd
}

// carried notes that a frame, which was sent or asked for at that time, has reached a reader.
func (l *Ledger) carried(reader int, sentAt time.Duration, size int, sheddable bool) {
	q, now, frames := &l.readers[reader].queue, l.clock.Now, 1+int32(size/wire.LargeFrame)
	l.Excuses.Arrived(reader, sentAt)
	if q.all.add(sentAt, now, frames) {
		q.note(stretch{q.all.newestSent, q.all.since})
	}
	if sheddable && q.sheddable.add(sentAt, now, frames) {
		q.note(stretch{q.sheddable.newestSent, q.sheddable.since})
	}
}

// Fetched counts a frame that a reader asked for at that time, and that pays no debt by itself.
func (l *Ledger) Fetched(reader, size int, askedAt time.Duration) {
	l.carried(reader, askedAt, size, false)
}

func (q *queue) note(s stretch) {
	for n := len(q.crowded); n > 0 && q.crowded[n-1].to >= s.from; n-- {
		s = stretch{min(s.from, q.crowded[n-1].from), max(s.to, q.crowded[n-1].to)}
		q.crowded = q.crowded[:n-1]
	}
	for len(q.crowded) > 0 && q.crowded[0].to < s.from-policy.Remembered {
		q.crowded = q.crowded[1:]
	}
	q.crowded = append(q.crowded, s)
}

// CouldBeFull reports whether a reader's queue could have been full at some moment between those two.
func (l *Ledger) CouldBeFull(reader int, from, to time.Duration) bool {
	crowded := l.readers[reader].queue.crowded
	i, _ := slices.BinarySearchFunc(crowded, from, func(s stretch, at time.Duration) int {
		if s.to < at {
			return -1
		}
		return 1
	})
	return i < len(crowded) && crowded[i].from <= to
}
