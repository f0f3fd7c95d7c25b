package device

import (
	"io"
	"testing"

	"wealdsim/sim/internal/wire"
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
