package device

import (
	"io"
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/wire"
)

// colleagueWrites returns the push of an envelope that another member wrote.
func (r *rig) colleagueWrites(seq uint64) wire.Push {
	author := r.home.Ledger.Member(1)
	e := wire.NewEnvelope(r.group, r.home.Keys.Seal(0, presence.Label{Envelope: true, Member: 1, Number: seq}, nil, 200))
	record := author.Wrote(0, e, r.clock.Now)
	author.Sent(record)
	author.Acked(record, seq)
	e.Seq = seq
	return wire.Push{Envelope: wire.Marshal(e)}
}

func TestANoticeStartsCatchUpFromTheFirstGap(t *testing.T) {
	r := connected(t)
	first, second, third := r.colleagueWrites(1), r.colleagueWrites(2), r.colleagueWrites(3)
	r.gets(first, third, wire.SubAck{Group: r.group})
	if subs := take[wire.Sub](r); len(subs) != 1 || subs[0].From != 2 || r.CaughtUp() {
		t.Fatalf("sent %+v", subs)
	}
	r.gets(wire.SubAck{Group: r.group, Head: 3}, second, third, r.settled(), r.settled())
	if !r.CaughtUp() || r.groups[0].next != 4 || r.count(results.EnvelopesDelivered) != 3 || r.home.Ledger.InFlight() {
		t.Errorf("next is %d, with %d delivered", r.groups[0].next, r.count(results.EnvelopesDelivered))
	}
	if e := r.home.Tally.Measurements().Evidence[results.SheddingNoDowngrade]; e.Violations != 0 {
		t.Errorf("the notice was held against the relay: %+v", e)
	}
}

func TestANoticeDuringCatchUpStartsAnother(t *testing.T) {
	r := connected(t)
	notice := wire.SubAck{Group: r.group}
	r.gets(notice, wire.SubAck{Group: r.group, Head: 1}, notice, r.settled())
	if n := len(take[wire.Sub](r)); n != 2 || r.CaughtUp() {
		t.Errorf("%d SUBs", n)
	}
}

func TestReconciliationThatNeverSettlesIsCapped(t *testing.T) {
	r := connected(t)
	r.gets(wire.SubAck{Group: r.group}, wire.SubAck{Group: r.group, Head: 1})
	for range 100 {
		if len(take[wire.Recon](r)) > 0 {
			r.gets(wire.Recon{Group: r.group, Payload: wire.EncodeRanges([]wire.Range{{Upper: wire.EndOfLog, Mode: wire.Fingerprinted}})})
		}
	}
	if !r.CaughtUp() {
		t.Error("it is still asking")
	}
}

func TestABarrierPassesOnlyOnAnAnswer(t *testing.T) {
	for name, end := range map[string]func(r *rig){
		"answered": func(r *rig) { r.gets(r.settled()) },
		"closed":   func(r *rig) { r.Closed(io.EOF) },
		"refused":  func(r *rig) { r.gets(wire.Backpressure) },
		"garbled":  func(r *rig) { r.gets(wire.Recon{Group: r.group}) },
	} {
		r := connected(t)
		b := NewBarrier([]*Device{r.Device})
		early := b.Over()
		if end(r); early || !b.Over() || b.Passed() != (name == "answered") {
			t.Errorf("%s: over is %v and passed is %v", name, b.Over(), b.Passed())
		}
	}
}
