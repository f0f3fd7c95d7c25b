package envelopes

import (
	"time"

	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// This file tells the other shards of each envelope, and of its seq. Its content does not travel: the hash vouches for it.

// sending is an envelope that has been transmitted for the first time, Late after it was due.
type sending struct {
	Label presence.Label
	Group int
	Hash  wire.ID
	Late  time.Duration
	Size  int
}

// sighting is the seq under which a device has had an envelope's first ack, or else was the first to be pushed it.
type sighting struct {
	Device int
	Item   wire.Item
	Ack    bool
}

func sealed(frame []byte) ([]byte, bool) {
	f, ok := wire.ViewPush(frame)
	return f.CT, ok
}

func (d *debts) share() {
	d.tellSent = feed.Open(d.Feed, func(s sending, when feed.When) {
		e := New(s.Label.Member, s.Group, wire.Envelope{Hash: s.Hash}, 0)
		e.size = s.Size
		e.Heard(when, s.Late)
		d.Hear(s.Label)
		d.open[s.Hash] = e
	})
	d.tellSeen = feed.Open(d.Feed, func(s sighting, when feed.When) {
		e := d.open[s.Item.Hash]
		if e == nil {
			if !allows(d.logs, s.Item) && d.knows(s.Item.Hash) {
				observe.Emit(d.Stream, Misnumbered{Device: s.Device, Item: s.Item})
			}
			return
		}
		if d.number(e, s.Item.Seq, s.Device); s.Ack {
			d.accept(e, when.Latest)
		} else {
			d.copies.Reach(&e.Entry, when.Latest)
		}
	})
}

// knows reports whether an envelope is among the newest of some log.
func (d *debts) knows(hash wire.ID) bool {
	for g := range d.logs {
		if d.logs[g].knows(hash) {
			return true
		}
	}
	return false
}
