package commits

import (
	"time"

	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// This file tells the other shards of each commit, and of its seq. Only the sum of its message travels.

// sending is a commit that has been transmitted for the first time, Late after it was due.
type sending struct {
	Label presence.Label
	Group int
	Sum   uint64
	Late  time.Duration
}

// sighting is the seq under which a commit has come back to its author, or has reached its first reader.
type sighting struct {
	Device, Group int
	Sum, Seq      uint64
}

func sealed(frame []byte) ([]byte, bool) {
	f, ok := wire.ViewHandshake(frame)
	return f.Message, ok
}

func (d *debts) share() {
	d.tellSent = feed.Open(d.Feed, func(s sending, when feed.When) {
		c := New(s.Label.Member, s.Group, nil, 0)
		c.Heard(when, s.Late)
		d.Hear(s.Label)
		d.open[s.Sum] = c
	})
	d.tellSeen = feed.Open(d.Feed, d.takeSighting)
}

func (d *debts) takeSighting(s sighting, when feed.When) {
	c, entries := d.open[s.Sum], d.logs[s.Group].entries
	if c == nil && (s.Seq >= uint64(len(entries)) || entries[s.Seq].sum == 0) {
		return // this shard has not heard of the commit yet, and will learn its seq when a reader here gets it
	}
	o := Received{s.Device, wire.Handshake{Group: d.Keys.Groups[s.Group], Seq: s.Seq}}
	switch e := d.place(o, s.Group, s.Sum); {
	case e == nil:
		observe.Emit(d.Stream, Misnumbered{o, s.Group})
	case c != nil && c.Sender == s.Device:
		d.echo(c, s.Sum, when.Latest)
	case e.commit != nil:
		d.copies.Reach(&e.commit.Entry, when.Latest)
	}
}
