package commits

import (
	"fmt"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/traffic"
)

// This file is the order in which commits are promised: by seq, and for each SUB all of them again, ahead of its envelopes.

// subscription is how far one device has come in one group. That outlasts its connections, as a real client's keys do.
type subscription struct {
	next  uint64
	ahead map[uint64]bool // what it has had out of turn
	// askedAt is its newest SUB, and stored is how many commits the group was known to have then.
	askedAt time.Duration
	stored  uint64
	// replay is owed until the commits up to replayEnd have come again, of which replayed have.
	replay              *ledger.Entry
	replayed, replayEnd uint64
}

// subscription returns nil if the device is not in the group.
func (d *debts) subscription(device, g int) *subscription {
	if i := d.Groups.Subscription(device, g); i >= 0 {
		return &d.subscriptions[i]
	}
	return nil
}

func (d *debts) followSubscriptions() {
	observe.On(d.Stream, func(o observe.Subscribing) {
		s := d.subscription(o.Device, o.Group)
		d.breakIfOverdue(o.Device, o.Group, s)
		s.askedAt, s.stored = d.Now(), uint64(len(d.logs[o.Group].entries))
		if s.stored > 0 && (s.replay == nil || !s.replay.Owed(o.Device)) {
			s.replay = d.replays.Occasion(o.Device, o.Group, fmt.Sprintf("the replay of the group's %d commits", s.stored), "sends a SUB")
			s.replay.Allowed, s.replayed, s.replayEnd = time.Hour, 0, s.stored // a long history is slow to replay, and the device's return is timed anyway
		}
	})
	observe.On(d.Stream, func(o observe.Backfilled) {
		if s := d.subscription(o.Device, o.Group); s.replay != nil {
			came := fmt.Sprintf("gets a stored envelope, and has had %d of the %d commits", s.replayed, s.replayEnd)
			d.replays.Break(s.replay, o.Device, ledger.Overtaken, traffic.Step{At: d.Now(), Device: o.Device, What: came})
		}
	})
	// A relay that hangs up has kept its promise, since the next connection gets the replay.
	observe.On(d.Stream, func(o observe.Closed) {
		for _, g := range d.Groups.Of(o.Device) {
			s := d.subscription(o.Device, int(g))
			if o.By != observe.ByRelay {
				d.breakIfOverdue(o.Device, int(g), s)
			}
			s.replay = nil
		}
	})
}

// breakIfOverdue breaks the debt of the commit that a reader needs next, if it is overdue. Call it before anything that
// causes a replay, which would deliver the commit and so hide that fan-out had skipped the reader.
func (d *debts) breakIfOverdue(reader, g int, s *subscription) {
	if entries := d.logs[g].entries; s.next < uint64(len(entries)) && d.Ledger.Listening(reader, g) {
		if c := entries[s.next].commit; c != nil && d.copies.Expired(&c.Entry, reader) {
			d.copies.Break(&c.Entry, reader, ledger.Lost)
		}
	}
}

// Lacks reports whether a member of a commit's group has yet to get it.
func (d *debts) Lacks(reader int, c *Commit) bool { return !c.Numbered || c.Lacks(reader) }

func (d *debts) deliver(o Received, g int, s *subscription, e *entry) {
	reader, seq, size := o.Reader, o.Frame.Seq, len(o.Frame.Message)
	d.auditing.takes(reader, g, seq)
	replayed := e.author < 0 || seq < s.stored
	if s.replay != nil && seq == s.replayed {
		s.replay.Progressed(d.Now())
		d.Devices[reader].Fetched(size)
		if s.replayed++; s.replayed == s.replayEnd {
			d.replays.Fetch(s.replay, reader, 0, s.askedAt)
			s.replay = nil
		}
		// A replay waits for room in the queue. Only a new commit that finds none may end the connection meanwhile.
		d.Devices[reader].Replaying(s.replay != nil && len(d.open) == 0 && d.newestEcho < s.askedAt)
	}
	c := e.commit
	switch owed := c != nil && c.Lacks(reader); {
	case owed && replayed:
		d.copies.Fetch(&c.Entry, reader, size, s.askedAt)
	case owed:
		*d.delivered++
		d.copies.Receive(&c.Entry, reader, size)
	case replayed:
		d.Ledger.Fetched(reader, size, s.askedAt)
	case int(e.author) != reader:
		d.copies.Receive(nil, reader, size)
	}
	if c != nil && c.Lacking() == 0 {
		e.commit = nil
	}
	if replayed && (int(e.author) != reader || seq < s.next) {
		*d.replayed++
		d.CountUnderLoad(results.ReplaysUnderLoad)
	}
	d.advance(reader, g, s, seq, replayed)
}

// advance checks that a commit which is new to a reader is the one that it needs next, and records the overtaking if it is not.
func (d *debts) advance(reader, g int, s *subscription, seq uint64, replayed bool) {
	switch {
	case seq < s.next || s.ahead[seq]:
	case seq > s.next:
		if len(s.ahead) == 0 {
			s.ahead = map[uint64]bool{}
			d.overtaken(reader, g, s, seq)
		}
		s.ahead[seq] = true
	default:
		for s.next++; s.ahead[s.next]; s.next++ {
			delete(s.ahead, s.next)
		}
		d.arrived.Emit(Arrived{reader, g, seq, replayed})
	}
}

// overtaken breaks the debt of the commit that a reader needs next, or else of the replay that should have brought it.
func (d *debts) overtaken(reader, g int, s *subscription, seq uint64) {
	came := traffic.Step{At: d.Now(), Device: reader, What: fmt.Sprintf("gets commit %d, and has not had commit %d", seq, s.next)}
	c, why := d.logs[g].entries[s.next].commit, ledger.Overtaken
	if first := d.logs[g].entries[seq]; first.author >= 0 {
		besideAnother := c != nil && c.Sender != int(first.author) && c.EchoAt > first.sentAt && seq >= s.stored
		besideTheReplay := s.replay != nil && seq >= s.replayEnd && d.Now()-s.askedAt < policy.Reordering
		if besideAnother || besideTheReplay {
			why = ledger.Raced
		}
	}
	switch {
	case c != nil && c.Sender != reader:
		d.copies.Break(&c.Entry, reader, why, came)
	case c != nil:
		d.echoes.Break(&c.echo, reader, why, came)
	case s.replay != nil:
		d.replays.Break(s.replay, reader, why, came)
	default:
		d.copies.Break(d.copies.Occasion(reader, g, fmt.Sprintf("commit %d", s.next), "is subscribed"), reader, why, came)
	}
}
