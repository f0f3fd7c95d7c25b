package ledger

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/protocol/presence"
)

// This file is what the ledgers of a workspace's shards tell each other. Each holds every entry, and the debts to its own devices.

// hungUp says that a device has lost its connection, and what excuses that.
type hungUp struct {
	Device int
	Excuse results.Excuse
}

func (l *Ledger) share() {
	l.tellHungUp = feed.Open(l.Feed, func(h hungUp, when feed.When) { l.cutOff(h.Device, h.Excuse, when.Earliest) })
	l.tellReached = feed.Open(l.Feed, func(label presence.Label, when feed.When) {
		if e := l.Find(label); e != nil {
			e.account.Reach(e, when.Latest)
		}
	})
}

// Heard dates an entry for a frame that a device of another shard sent, that long after it was due.
func (e *Entry) Heard(when feed.When, late time.Duration) {
	e.SentAt, e.Due, e.afar = when.Earliest, when.Latest-late, when.Afar
}

// Reach notes that a frame has reached its first reader, in whichever shard.
func (a *Account) Reach(e *Entry, at time.Duration) {
	if e.reached {
		return
	}
	e.reached, e.reachedAt = true, at
	if a.Life == Sheddable {
		a.newestHeard[e.Sender] = max(a.newestHeard[e.Sender], e.SentAt)
	}
	if a.Reached != nil {
		a.Reached(e)
	}
}
