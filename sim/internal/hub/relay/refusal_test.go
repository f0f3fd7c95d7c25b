package relay_test

import (
	"errors"
	"testing"
	"time"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

func overBudget(limit int) wire.Error { return wire.RateLimited.After(60).Stating(limit) }

func TestRefusalsThatKeepTheConnection(t *testing.T) {
	changed := func(change func(e *wire.Envelope)) []byte {
		e := wire.NewEnvelope(group, []byte("x"))
		change(&e)
		return wire.Encode(sending(e))
	}
	into := func(g wire.ID) []byte { return wire.Encode(sending(wire.NewEnvelope(g, nil))) }
	for _, c := range []struct {
		name  string
		frame []byte
		want  wire.Error
	}{
		{"oversize beat", wire.Encode(beat(4097)), wire.TooLarge.Stating(4096)},
		{"beat into an unknown group", wire.Encode(wire.Live{Group: absent}), wire.GroupUnknown},
		{"beat into another workspace", wire.Encode(wire.Live{Group: foreign}), wire.NotAdmitted},
		{"envelope into an unknown group", into(absent), wire.GroupUnknown},
		{"envelope into another workspace", into(foreign), wire.NotAdmitted},
		{"SUB to another workspace", wire.Encode(wire.Sub{Group: foreign, From: 1}), wire.NotAdmitted},
		{"RECON in another workspace", wire.Encode(wire.Recon{Group: foreign}), wire.NotAdmitted},
		{"RECON that is not ranges", wire.Encode(wire.Recon{Group: group, Payload: []byte{1}}), wire.Noncanonical},
		{"wrong hash", changed(func(e *wire.Envelope) { e.Hash[0]++ }), wire.HashMismatch},
		{"epoch past 2^63", changed(func(e *wire.Envelope) { e.Epoch = 1 << 63 }), wire.Malformed},
		{"oversize envelope", changed(func(e *wire.Envelope) { e.CT = make([]byte, 1<<20+1) }), wire.TooLarge.Stating(1 << 20)},
		{"not an envelope", wire.Encode(wire.Send{Envelope: []byte{0x80}}), wire.Noncanonical},
		{"bad CBOR", []byte{0xff}, wire.Noncanonical},
		{"trailing byte", append(wire.Encode(beat(1)), 0), wire.Noncanonical},
		{"unknown tag", []byte{0x82, 0x18, 99, 0x80}, wire.Malformed},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newBench(t, relay.Config{})
			b.admit(wire.MaxVersion, foreign)
			reader, sender, e := b.reader(), b.sender(), b.envelope(100)
			sender.sendBytes(c.frame).send(sending(e)).expect(c.want, wire.SendAck{Hash: e.Hash, Seq: 1})
			reader.expect(b.firstPush(e))
		})
	}
}

func TestRefusalsThatEndTheConnection(t *testing.T) {
	connect, forged := wire.Connect{Version: 4, Groups: []wire.ID{group}}, auth(0)
	forged.Signature[33]++
	for _, c := range []struct {
		name   string
		frames []wire.Frame
		want   wire.Error
	}{
		{"bad signature", []wire.Frame{connect, forged}, wire.NotAdmitted},
		{"no group", []wire.Frame{wire.Connect{Version: 4}, auth(0)}, wire.GroupUnknown},
		{"version 0", []wire.Frame{wire.Connect{}}, wire.Unsupported},
		{"too many groups", []wire.Frame{wire.Connect{Version: 4, Groups: make([]wire.ID, 257)}}, wire.RateLimited},
		{"AUTH first", []wire.Frame{auth(0)}, wire.Malformed},
		{"beat before AUTH", []wire.Frame{connect, beat(1)}, wire.Malformed},
		{"CONNECT again", []wire.Frame{connect, auth(0), connect}, wire.Malformed},
		{"a relay's frame", []wire.Frame{connect, auth(0), notice}, wire.Malformed},
		{"over the size limit", []wire.Frame{connect, auth(0), beat(wire.MaxFrame)}, wire.TooLarge},
	} {
		t.Run(c.name, func(t *testing.T) {
			client := newBench(t, relay.Config{}).open()
			if got := only[wire.Error](client.send(c.frames...).read()); len(got) != 1 || !got[0].Is(c.want) || !client.conn.Ending() {
				t.Fatalf("got %v, and ending is %v", got, client.conn.Ending())
			}
			client.send(connect).expect()
		})
	}
}

func TestPresenceOffIsCheckedFirst(t *testing.T) {
	b := newBench(t, relay.Config{PresenceOff: true})
	reader, e := b.reader(), b.envelope(100)
	b.sender().send(beat(1), beat(4097), sending(e)).expect(wire.Unsupported, wire.Unsupported, wire.SendAck{Hash: e.Hash, Seq: 1})
	reader.expect(b.firstPush(e))
}

func TestBeatBudget(t *testing.T) {
	bothProfiles(t, func(_ *testing.T, b *bench, reference bool) {
		budget, c, e := 900, b.sender(), b.envelope(100)
		if reference {
			budget = 60
		}
		c.send(beat(4097)).read() // not charged
		b.now = b.now.Add(30 * time.Second)
		for range budget {
			c.send(beat(4096))
		}
		c.expect()
		b.now = b.now.Add(time.Minute - time.Millisecond)
		c.send(beat(4097), beat(1), sending(e)).expect(wire.TooLarge.Stating(4096), overBudget(budget), wire.SendAck{Hash: e.Hash, Seq: 1})
		b.now = b.now.Add(time.Millisecond)
		c.send(beat(1)).expect()
	})
}

func TestEnvelopeAllowanceIsPerDeviceAndClockMinute(t *testing.T) {
	for limit, cfg := range map[int]relay.Config{2: {SendFrames: 2}, 2500: {SendBytes: 2500}} {
		b := newBench(t, cfg)
		b.now = b.now.Add(59 * time.Second)
		e := b.envelope(1000)
		ack := wire.SendAck{Hash: e.Hash, Seq: 1}
		b.sender().send(sending(e), sending(e), sending(e)).expect(ack, ack, overBudget(limit))
		b.devices--
		again := b.sender()
		again.send(sending(e)).expect(overBudget(limit))
		b.sender().send(sending(e)).expect(ack)
		b.now = b.now.Add(time.Second)
		again.send(sending(e)).expect(ack)
	}
}

func TestRequestBudgets(t *testing.T) {
	skip := wire.EncodeRanges([]wire.Range{{Upper: wire.EndOfLog}})
	for budget, request := range map[int]wire.Frame{300: wire.Sub{Group: group, From: 1}, 600: wire.Recon{Group: group, Payload: skip}} {
		c := newBench(t, relay.Config{}).sender()
		for i := range budget {
			if refused := only[wire.Error](c.send(request).read()); refused != nil {
				t.Fatalf("request %d of %d drew %v", i+1, budget, refused)
			}
		}
		c.send(request).expect(overBudget(budget))
	}
}

func TestAFailedCommitAsksForARetry(t *testing.T) {
	b := newBench(t, relay.Config{})
	reader, c, e := b.reader(), b.sender(), b.envelope(100)
	b.Stored(b.Receive(c.conn, wire.Encode(sending(e)), b.now), errors.New("the disk is full"))
	reader.expect()
	c.send(sending(e)).expect(wire.Backpressure, wire.SendAck{Hash: e.Hash, Seq: 1})
}
