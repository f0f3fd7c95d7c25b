package relay_test

import (
	"testing"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

func TestHandshake(t *testing.T) {
	for offered, chosen := range map[uint16]uint16{1: 1, 4: 4, 9: 4} {
		c := newBench(t, relay.Config{}).open()
		c.send(wire.Connect{Version: offered, Groups: keys.Groups}).
			expect(wire.ConnectAck{Version: chosen, Clock: uint64(c.now.UnixMilli())}, wire.AuthChallenge{Challenge: challenge})
		if len(only[wire.AuthAck](c.send(auth(0)).read())) != 1 || !c.conn.Admitted() {
			t.Fatal("not admitted")
		}
		c.send(wire.Bye{Reason: "done"}).expect(wire.Bye{})
		if !c.conn.Ending() {
			t.Error("BYE did not end the connection")
		}
	}
}

func TestFanOut(t *testing.T) {
	bothProfiles(t, func(_ *testing.T, b *bench, _ bool) {
		author, gone, peer, unsubscribed, old := b.reader(), b.reader(), b.reader(), b.sender(), b.admit(1, group)
		old.send(wire.Sub{Group: group, From: 1}).expect(wire.SubAck{Group: group, Head: 1})
		b.Close(gone.conn)
		e := b.envelope(100)
		ack := wire.SendAck{Hash: e.Hash, Seq: 1}
		author.send(beat(10), sending(e), sending(e), wire.Live{Group: another}).expect(ack, ack)
		peer.expect(beat(10), b.firstPush(e))
		old.expect(b.firstPush(e))
		unsubscribed.expect()
		gone.expect()
		// Backfill has the device's own envelope, from the seq asked for, and no beat.
		author.send(wire.Sub{Group: group, From: 1}).expect(wire.SubAck{Group: group, Head: 1}, b.firstPush(e))
		author.send(wire.Sub{Group: group, From: 7}).expect(wire.SubAck{Group: group, Head: 7})
		old.send(beat(3))
		author.expect(beat(3))
	})
}

func TestBackfillIsBounded(t *testing.T) {
	for _, c := range []struct {
		profile             relay.Profile
		stored, size, wants int
	}{
		{relay.Wealdrelay{}, 300, 100, 254},
		{relay.Reference{}, 300, 100, 207},
		{relay.Reference{}, 9, 1 << 20, 6},
	} {
		b := newBench(t, relay.Config{Profile: c.profile})
		b.write(c.stored, c.size)
		reader := b.sender()
		if got := len(only[wire.Push](reader.send(wire.Sub{Group: group, From: 1}).read())); got != c.wants || reader.conn.Ending() {
			t.Errorf("%+v: got %d, and ending is %v", c, got, reader.conn.Ending())
		}
	}
}

func TestReconciliationFetchesWhatIsLackingAndNoMore(t *testing.T) {
	bothProfiles(t, func(t *testing.T, b *bench, _ bool) {
		b.write(700, 100)
		all := b.store.Items(group, 0, wire.EndOfLog)
		has := func(seq uint64) bool { return seq > 600 && seq != 650 }
		fetched, c := map[uint64]int{}, b.sender()
		held := func() (items wire.Items) {
			for _, item := range all {
				if has(item.Seq) || fetched[item.Seq] > 0 {
					items = append(items, item)
				}
			}
			return items
		}
		for ask, round := wire.Opening(1, held()), 0; !wire.Settled(ask); round++ {
			frames := c.send(wire.Recon{Group: group, Payload: wire.EncodeRanges(ask)}).read()
			last, ok := frames[len(frames)-1].(wire.Recon)
			answer, err := wire.DecodeRanges(last.Payload)
			if !ok || err != nil || len(frames) > 256 || round > 20 {
				t.Fatalf("round %d: %d frames, error %v", round, len(frames), err)
			}
			for _, p := range only[wire.Push](frames) {
				e, _ := wire.DecodeEnvelope(p.Envelope)
				fetched[e.Seq]++
			}
			ask, _, _ = wire.ClientAnswer(held(), answer)
		}
		for _, item := range all {
			if n := fetched[item.Seq]; n > 1 || (n == 0) != has(item.Seq) {
				t.Errorf("seq %d was pushed %d times", item.Seq, n)
			}
		}
	})
}

func FuzzReceive(f *testing.F) {
	for _, frame := range []wire.Frame{
		wire.Connect{Version: 4, Groups: keys.Groups}, auth(0), beat(10), wire.Bye{}, wire.Sub{Group: group, From: wire.EndOfLog},
		sending(wire.NewEnvelope(group, []byte("x"))),
		wire.Recon{Group: group, Payload: wire.EncodeRanges(wire.Opening(2, wire.Items{{Seq: 3}}))},
		wire.Recon{Group: group, Payload: wire.EncodeRanges([]wire.Range{{Mode: wire.Fingerprinted}, {Upper: wire.EndOfLog, Mode: wire.Listed}})},
	} {
		f.Add(wire.Encode(frame))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		b := newBench(t, relay.Config{})
		b.write(2, 40)
		bystander := b.reader()
		for _, c := range []client{b.open(), b.open().send(wire.Connect{Version: 4, Groups: keys.Groups}), b.reader()} {
			c.sendBytes(frame).sendBytes(frame).read()
			b.Close(c.conn)
		}
		bystander.read()
		b.sender().send(beat(1))
		bystander.expect(beat(1))
		if b.Stats.QueuedFrames != 0 {
			t.Errorf("%d frames are unaccounted for", b.Stats.QueuedFrames)
		}
	})
}
