package kinds

import (
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// colleagueWrites returns the push of an envelope that another member wrote.
func (c *client) colleagueWrites(seq uint64) wire.Push {
	f := wire.NewEnvelope(c.group, c.home.Keys.Seal(0, presence.Label{Holds: presence.AnEnvelope, Member: 1, Number: seq}, nil, 200))
	e := envelopes.New(1, 0, f, c.clock.Now)
	observe.Emit(c.home.Stream, envelopes.Written{Envelope: e})
	observe.Emit(c.home.Stream, envelopes.Sent{Envelope: e})
	observe.Emit(c.home.Stream, envelopes.Acknowledged{Device: 1, Item: wire.Item{Seq: seq, Hash: f.Hash}})
	f.Seq = seq
	return wire.Push{Envelope: wire.Marshal(f)}
}

func TestCatchingUpDeliversWhatANoticeWasFor(t *testing.T) {
	c := connected(t)
	first, second, third := c.colleagueWrites(1), c.colleagueWrites(2), c.colleagueWrites(3)
	c.gets(first, third)
	c.home.Ledger.Fetched(0, 8<<20, 0) // enough to have filled its queue
	c.wait(2 * s)
	c.gets(wire.SubAck{Group: c.group})
	subs := take[wire.Sub](c)
	if len(subs) != 1 || subs[0].From != 2 {
		t.Fatalf("sent %+v", subs)
	}
	c.gets(wire.SubAck{Group: c.group, Head: 3}, second, third, c.settled())
	c.home.Tally.Samples(0)
	m := c.home.Tally.Measurements()
	missing, _ := c.home.Ledger.Missing()
	if n := m.Counters[results.EnvelopesDelivered]; n != 3 || missing || !c.CaughtUp() {
		t.Errorf("%d were delivered; missing is %v and caught up is %v", n, missing, c.CaughtUp())
	}
	if e := m.Evidence[results.SheddingNoDowngrade]; e.Violations != 0 {
		t.Errorf("the notice was held against the relay: %+v", e)
	}
}
