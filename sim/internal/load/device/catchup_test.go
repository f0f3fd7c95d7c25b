package device

import (
	"io"
	"testing"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/protocol/wire"
)

func (c *client) holds(seqs ...uint64) {
	for _, seq := range seqs {
		c.Hold(0, wire.Item{Seq: seq, Hash: wire.ID{byte(seq)}})
	}
}

func TestANoticeStartsCatchUpFromTheFirstGap(t *testing.T) {
	c := connected(t)
	c.holds(1, 3)
	c.gets(wire.SubAck{Group: c.group})
	subs := take[wire.Sub](c)
	if len(subs) != 1 || subs[0].From != 2 || c.CaughtUp() {
		t.Fatalf("sent %+v", subs)
	}
	c.gets(wire.SubAck{Group: c.group, Head: 3})
	c.holds(2, 3)
	c.gets(c.settled())
	if !c.CaughtUp() || c.groups[0].next != 4 {
		t.Errorf("next is %d, and caught up is %v", c.groups[0].next, c.CaughtUp())
	}
}

func TestANoticeDuringCatchUpStartsAnother(t *testing.T) {
	c := connected(t)
	notice := wire.SubAck{Group: c.group}
	c.gets(notice, wire.SubAck{Group: c.group, Head: 1}, notice, c.settled())
	n := len(take[wire.Sub](c))
	if n != 2 || c.CaughtUp() {
		t.Errorf("%d SUBs", n)
	}
}

func TestReconciliationThatNeverSettlesIsCapped(t *testing.T) {
	c := connected(t)
	c.gets(wire.SubAck{Group: c.group}, wire.SubAck{Group: c.group, Head: 1})
	disputed := wire.EncodeRanges([]wire.Range{{Upper: wire.EndOfLog, Mode: wire.Fingerprinted}})
	for range 100 {
		asked := take[wire.Recon](c)
		if len(asked) > 0 {
			c.gets(wire.Recon{Group: c.group, Payload: disputed})
		}
	}
	if !c.CaughtUp() {
		t.Error("it is still asking")
	}
}

func TestARoundTripSucceedsOnlyOnAnAnswer(t *testing.T) {
	for name, end := range map[string]func(c *client){
		"answered": func(c *client) { c.gets(c.settled()) },
		"closed":   func(c *client) { c.Closed(io.EOF) },
		"refused":  func(c *client) { c.gets(wire.Backpressure) },
		"garbled":  func(c *client) { c.gets(wire.Recon{Group: c.group}) },
	} {
		c := connected(t)
		trip := NewRoundTrip(c.Device)
		early := trip.Over()
		end(c)
		if early || !trip.Over() || trip.Answered() != (name == "answered") {
			t.Errorf("%s: over is %v and answered is %v", name, trip.Over(), trip.Answered())
		}
	}
}

// admitted has just been authenticated, in a group for each of heads.
func admitted(t *testing.T, heads ...uint64) *client {
	c := dialledTo(t, 1, heads)
	c.Opened()
	c.gets(wire.ConnectAck{Version: wire.MaxVersion}, wire.AuthChallenge{Challenge: []byte("c")}, wire.AuthAck{})
	return c
}

func numbered(lower, upper uint64) (items wire.Items) {
	for seq := lower; seq < upper; seq++ {
		items = append(items, wire.Item{Seq: seq, Hash: wire.ID{byte(seq), byte(seq >> 8), byte(seq >> 16)}})
	}
	return items
}

func TestAllGroupsAreWorkedOnAtOnceWithinTheBudget(t *testing.T) {
	c := admitted(t, make([]uint64, wire.MaxGroups)...)
	subs := take[wire.Sub](c)
	for _, sub := range subs {
		c.gets(wire.SubAck{Group: sub.Group, Head: 1})
	}
	asked := take[wire.Recon](c)
	if len(subs) != wire.MaxGroups || len(asked) != wire.MaxGroups {
		t.Fatalf("%d SUBs and %d RECONs were out at once", len(subs), len(asked))
	}
	disputed, sent := wire.EncodeRanges([]wire.Range{{Upper: wire.EndOfLog, Mode: wire.Fingerprinted}}), 0
	for ; len(asked) > 0; asked = take[wire.Recon](c) {
		for _, f := range asked {
			sent++
			c.gets(wire.Recon{Group: f.Group, Payload: disputed})
		}
	}
	c.wait(60 * s)
	early := len(take[wire.Recon](c))
	c.wait(2 * s)
	if later := len(take[wire.Recon](c)); sent > wire.ReconBudget || early > 0 || later != wire.MaxGroups {
		t.Errorf("%d RECONs at once, %d more within the minute and %d after it", sent, early, later)
	}
}

func TestALongLogIsDescribedAndSettlesInOneRound(t *testing.T) {
	const seeded, head = 1_000_000, 1_150_100
	c := admitted(t, seeded)
	c.home.KnowPast(0, 1, seeded, numbered)
	for _, item := range numbered(seeded+1, head+1) {
		c.Hold(0, item)
	}
	c.gets(wire.SubAck{Group: c.group, Head: head + 1})
	opening, _ := wire.DecodeRanges(take[wire.Recon](c)[0].Payload)
	compared := 0
	answer := wire.RelayAnswer(opening, func(lower, upper uint64) wire.Items {
		items := numbered(max(lower, head+1-wire.ReconWindow), min(upper, head+1))
		compared += len(items)
		return items
	}, nil)
	if kept := len(c.home.history(0).sealed); !wire.Settled(answer) || compared < described-stretchSize || kept > 200 {
		t.Errorf("%d envelopes were compared, from %d fingerprints; settled is %v", compared, kept, wire.Settled(answer))
	}
	// A relay with a shorter window disputes what it no longer sees.
	c.gets(wire.Recon{Group: c.group, Payload: wire.EncodeRanges([]wire.Range{{Upper: head - 5000, Mode: wire.Listed}, {Upper: wire.EndOfLog}})})
	if !c.CaughtUp() || c.odd > 0 {
		t.Error("it did not settle")
	}
}

func TestOnlyABacklogBehindRequestsInSeveralGroupsSwampsADevice(t *testing.T) {
	for name, c := range map[string]struct {
		groups, fetched int
		want            bool
	}{"both": {2, 255, true}, "one group": {1, 255, false}, "a small backlog": {2, 100, false}} {
		d, got := admitted(t, make([]uint64, c.groups)...), false
		observe.On(d.home.Stream, func(o observe.Closed) { got = o.Swamped })
		for range c.fetched {
			d.Fetched(200)
		}
		if d.Closed(io.EOF); got != c.want {
			t.Errorf("%s: swamped is %v", name, got)
		}
	}
}
