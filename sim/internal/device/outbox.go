package device

import (
	"encoding/binary"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/check"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/wire"
)

type outbox struct {
	pending []*pending
	bytes   int
	// heldUntil is when a refusal's retry_after lets envelopes go again.
	heldUntil time.Duration
	retries   uint8
	// resendAt is when suspects go again, or 0. overBeat says that it was set by a refusal which probably concerned none of them.
	resendAt time.Duration
	overBeat bool
}

type pending struct {
	record *check.Envelope
	group  int
	hash   wire.ID
	frame  []byte
	status sendStatus
}

type sendStatus uint8

const (
	waiting  sendStatus = iota
	inFlight            // on the present connection
	suspect             // in flight when a refusal came that may have been for it
	rejected            // never to be sent again, though an ack would still count
)

// Write signs the next envelope of the device's chain in a group, and sends it as soon as it may.
func (d *Device) Write(g, size int, due time.Duration) *check.Envelope {
	keys, chain := d.home.Keys, &d.groups[g]
	chain.written++
	link := append(binary.BigEndian.AppendUint64(make([]byte, 0, 8+32+64), chain.written), chain.previous[:]...)
	signature := keys.Signer.Sign(&keys.Members[d.index], link)
	label := presence.Label{Envelope: true, Member: d.index, Number: chain.written}
	e := wire.NewEnvelope(keys.Groups[g], keys.Seal(g, label, append(link, signature[:]...), size))
	chain.previous = e.Hash

	p := &pending{record: d.Record.Wrote(g, e, due), group: g, hash: e.Hash, frame: wire.Encode(wire.Send{Envelope: wire.Marshal(e)})}
	d.pending, d.bytes = append(d.pending, p), d.bytes+len(p.frame)
	if d.maySend() {
		d.transmit(p)
	}
	return p.record
}

// Unacked is how many envelopes still wait for an ack that may come.
func (d *Device) Unacked() (n int) {
	for _, p := range d.pending {
		if p.status != rejected {
			n++
		}
	}
	return n
}

// OutboxBytes is the memory that unacknowledged envelopes hold.
func (d *Device) OutboxBytes() int { return d.bytes }

func (d *Device) maySend() bool {
	return d.state == online && d.home.Clock.Now >= d.heldUntil && !d.home.Halted
}

func (d *Device) transmit(p *pending) {
	p.status = inFlight
	d.Record.Sent(p.record)
	d.sendBytes(p.frame)
}

func (d *Device) flush() {
	for _, p := range d.pending {
		if p.status == waiting && d.maySend() {
			d.transmit(p)
		}
	}
}

func (d *Device) forgetSends() {
	for _, p := range d.pending {
		if p.status != rejected {
			p.status = waiting
		}
	}
	d.strays = 0
}

func (d *Device) acked(f wire.SendAck) {
	item := wire.Item{Seq: f.Seq, Hash: f.Hash}
	i := slices.IndexFunc(d.pending, func(p *pending) bool { return p.hash == f.Hash })
	if i < 0 {
		d.Record.AckedAgain(item)
		return
	}
	p := d.pending[i]
	copy(d.pending[1:], d.pending[:i]) // acks come in order, so this is short
	d.pending[0] = nil
	d.pending, d.bytes, d.retries = d.pending[1:], d.bytes-len(p.frame), 0
	d.Record.Acked(p.record, f.Seq)
	d.hold(p.group, item)
}

func (d *Device) oldestInFlight() *pending {
	for _, p := range d.pending {
		if p.status == inFlight || p.status == suspect {
			return p
		}
	}
	return nil
}

// resendAfter sends again, unchanged, whatever is in flight now and has no ack by then.
// The wait that an envelope's refusal asks for replaces a beat's, and prolongs a shorter one.
func (d *Device) resendAfter(wait time.Duration, ofBeat bool) {
	for i := len(d.pending) - 1; i >= 0 && d.pending[i].status != suspect; i-- {
		if p := d.pending[i]; p.status == inFlight {
			p.status = suspect
		}
	}
	earliest := d.home.Clock.Now + wait
	if d.resendAt != 0 && (ofBeat || (!d.overBeat && earliest <= d.resendAt)) {
		return
	}
	d.overBeat = ofBeat
	d.scheduleResend(earliest + d.backoff(d.retries))
	d.retries = min(d.retries+1, 8)
}

func (d *Device) scheduleResend(at time.Duration) {
	d.resendAt = at
	d.home.Clock.At(at, func() {
		if d.resendAt == at {
			d.resend()
		}
	})
}

func (d *Device) resend() {
	if d.home.Clock.Now < d.heldUntil {
		d.scheduleResend(d.heldUntil)
		return
	}
	d.resendAt = 0
	for _, p := range d.pending {
		if p.status == suspect {
			p.status = waiting
		}
	}
	d.flush()
}

func (d *Device) reject(p *pending) {
	p.status = rejected
	d.home.Tally.Count(results.EnvelopesRefused, 1)
}
