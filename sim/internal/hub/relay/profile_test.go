package relay_test

import (
	"slices"
	"testing"

	"wealdsim/sim/internal/protocol/wire"
)

// saturated returns a reader that stalled while beats filled its queue.
func (b *bench) saturated() client {
	c := b.reader()
	b.floodWithBeats()
	return c
}

func TestBeatsAloneAreShedWithoutADowngrade(t *testing.T) {
	bothProfiles(t, func(t *testing.T, b *bench, _ bool) {
		c := b.saturated()
		frames := c.read()
		if got := len(only[wire.Live](frames)); got != len(frames) || got > 256 || int64(300-got) != b.Stats.Shed || b.Stats.Downgrades != 0 {
			t.Fatalf("%d beats in %d frames; %+v", got, len(frames), b.Stats)
		}
		b.sender().send(beat(1))
		c.expect(beat(1))
	})
}

func TestOneEnvelopeBehindBeats(t *testing.T) {
	bothProfiles(t, func(t *testing.T, b *bench, reference bool) {
		c := b.saturated()
		b.write(1, 100)
		if pushed := len(only[wire.Push](c.read())) == 1; pushed != reference || (b.Stats.Downgrades == 0) != reference {
			t.Errorf("pushed is %v, with %d downgrades", pushed, b.Stats.Downgrades)
		}
	})
}

func TestNoticeInAQuietGroup(t *testing.T) {
	bothProfiles(t, func(t *testing.T, b *bench, reference bool) {
		c := b.reader()
		b.write(300, 100)
		frames := c.read()
		if told := slices.Equal(only[wire.SubAck](frames), []wire.SubAck{notice}); told != reference || b.Stats.Downgrades != 1 {
			t.Fatalf("told is %v, with %d downgrades", told, b.Stats.Downgrades)
		}
		// A repeated SUB leaves an owed notice owed, and the subscription stays live.
		c.send(wire.Sub{Group: group, From: 301}).expect(wire.SubAck{Group: group, Head: 301})
		b.sender().send(beat(1))
		if reference {
			c.expect(beat(1))
		} else {
			c.expect(notice, beat(1))
		}
	})
}

func TestRepliesBehindBeats(t *testing.T) {
	bothProfiles(t, func(t *testing.T, b *bench, reference bool) {
		writer, oversize, garbler := b.reader(), b.reader(), b.saturated()
		acked := len(only[wire.SendAck](writer.send(sending(b.envelope(100))).read())) == 1
		if acked != reference || writer.conn.Ending() == reference || b.store.Head(group) != 1 {
			t.Errorf("an envelope: acked is %v, ending is %v, and the head is %d", acked, writer.conn.Ending(), b.store.Head(group))
		}
		if oversize.send(beat(4097)); oversize.conn.Ending() == reference {
			t.Errorf("an oversize beat: ending is %v", oversize.conn.Ending())
		}
		if garbler.sendBytes([]byte{0xff}); garbler.conn.Ending() {
			t.Error("the error for an undecodable frame ended the connection")
		}
	})
}

func TestNoFrameOvertakesANotice(t *testing.T) {
	bothProfiles(t, func(t *testing.T, b *bench, _ bool) {
		c, writer := b.reader(), b.sender()
		var last uint64
		told, gaps := false, 0
		for range 1500 {
			writer.send(sending(b.envelope(40)), sending(b.envelope(40))).read()
			e, pushed := wire.ViewPush(b.Next(c.conn))
			if !pushed {
				told = true
				continue
			}
			if e.Seq != last+1 {
				if gaps++; !told {
					t.Fatalf("seq %d followed %d with no notice", e.Seq, last)
				}
			}
			last, told = e.Seq, false
		}
		if b.Stats.Downgrades == 0 || c.conn.Queued() > 256 {
			t.Errorf("%d gaps, %d downgrades, %d frames queued", gaps, b.Stats.Downgrades, c.conn.Queued())
		}
	})
}

func TestAQueueIsBoundedInBytes(t *testing.T) {
	bothProfiles(t, func(t *testing.T, b *bench, _ bool) {
		c := b.reader()
		b.write(9, 1<<20)
		if n := len(only[wire.Push](c.read())); n < 6 || n > 7 || b.Stats.Downgrades == 0 {
			t.Errorf("%d envelopes of 1 MiB queued, with %d downgrades", n, b.Stats.Downgrades)
		}
	})
}
