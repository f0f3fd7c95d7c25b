package envelopes

import (
	"slices"
	"time"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/wire"
)

// outbox is one device's envelopes that have no ack yet.
type outbox struct {
	*traffic.Workspace
	device  *device.Device
	chains  map[int]chain // by group
	written uint64        // in all groups
	// writer marks a device that writes by the schedule, and turn picks its next group.
	writer bool
	turn   int

	pending  []*pending
	bytes    int
	overflow []unwritten
	// heldUntil is when a refusal's retry_after lets envelopes go again.
	heldUntil time.Duration
	retries   uint8
	// frames and volume are what it has sent lately, in envelopes and in bytes.
	frames, volume traffic.Spending
	// resendAt is when the suspect envelopes are sent again, or 0. overOther says that it
	// was set by a refusal that was probably for another kind of frame.
	resendAt  time.Duration
	overOther bool
}

// chain is where an author stands in one group.
type chain struct {
	written  uint64
	previous wire.ID
}

type pending struct {
	*Envelope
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

func (o *outbox) add(e *Envelope, frame []byte) {
	p := &pending{Envelope: e, frame: frame}
	o.pending = append(o.pending, p)
	o.hold(len(frame))
	if o.maySend() {
		o.transmit(p)
	}
}

func (o *outbox) hold(bytes int) {
	if o.bytes += bytes; o.Layout.Probe == nil {
		o.Room.Held += bytes
	}
}

// unacked is how many envelopes still wait for an ack that may come.
func (o *outbox) unacked() (n int) {
	for _, p := range o.pending {
		if p.status != rejected {
			n++
		}
	}
	return n
}

func (o *outbox) maySend() bool { return o.device.Online() && o.Now() >= o.heldUntil && !o.Halted }

func (o *outbox) transmit(p *pending) {
	p.status = inFlight
	o.frames.Add(o.Now(), 1)
	o.volume.Add(o.Now(), len(p.frame))
	observe.Emit(o.Stream, Sent{p.Envelope})
	o.device.Send(p.frame)
}

func (o *outbox) flush() {
	for _, p := range o.pending {
		if p.status == waiting && o.maySend() {
			o.transmit(p)
		}
	}
}

func (o *outbox) forgetSends() {
	for _, p := range o.pending {
		if p.status != rejected {
			p.status = waiting
		}
	}
}

func (o *outbox) acked(item wire.Item) {
	i := slices.IndexFunc(o.pending, func(p *pending) bool { return p.Hash == item.Hash })
	if i < 0 {
		return // a second ack, which a resend can cause
	}
	p := o.pending[i]
	copy(o.pending[1:], o.pending[:i]) // acks come in order, so this is short
	o.pending[0] = nil
	o.pending, o.retries = o.pending[1:], 0
	o.hold(-len(p.frame))
	o.device.Hold(p.Group, item)
}

func (o *outbox) oldestInFlight() *pending {
	for _, p := range o.pending {
		if p.status == inFlight || p.status == suspect {
			return p
		}
	}
	return nil
}

// refused acts on any refusal, since the device may be wrong about what it concerns.
func (o *outbox) refused(r device.Refusal) {
	oldest := o.oldestInFlight()
	if oldest != nil && r.Mine {
		observe.Emit(o.Stream, Refused{oldest.Envelope, r.Error})
	}
	switch {
	case oldest == nil:
	case r.Class == wire.ClassRetry || r.Class == wire.ClassQuota:
		// The refusal of another kind of frame must not hold up envelopes, or our own wait would be blamed on the relay.
		if r.Mine && r.Class == wire.ClassQuota {
			o.heldUntil = o.Now() + r.Wait()
			if o.Ledger.Probing || o.frames.Over(wire.DefaultSendBudget) || o.volume.Over(wire.DefaultSendBytes) {
				observe.Emit(o.Stream, observe.OverBudget{Device: o.device.Index, From: oldest.Due, Until: o.heldUntil})
			}
		}
		o.resendAfter(r.Wait(), !r.Mine)
	case r.Mine:
		oldest.status, oldest.ack.Excuse = rejected, o.Excuses.RelayBroken(oldest.Sender, oldest.SentAt, o.Now())
	}
}

// resendAfter sends again, unchanged, whatever is in flight now and has no ack after the wait. ofOther says that the refusal was for another kind of
// frame. Such a refusal never moves a resend that is already set. An envelope's own refusal replaces such a wait, and prolongs a shorter one.
func (o *outbox) resendAfter(wait time.Duration, ofOther bool) {
	for i := len(o.pending) - 1; i >= 0 && o.pending[i].status != suspect; i-- {
		if p := o.pending[i]; p.status == inFlight {
			p.status = suspect
		}
	}
	earliest := o.Now() + wait
	if o.resendAt != 0 && (ofOther || (!o.overOther && earliest <= o.resendAt)) {
		return
	}
	o.overOther = ofOther
	o.scheduleResend(earliest + o.device.Backoff(o.retries))
	o.retries = min(o.retries+1, 8)
}

func (o *outbox) scheduleResend(at time.Duration) {
	o.resendAt = at
	o.Clock.At(at, func() {
		if o.resendAt == at {
			o.resend()
		}
	})
}

func (o *outbox) resend() {
	if o.Now() < o.heldUntil {
		o.scheduleResend(o.heldUntil)
		return
	}
	o.resendAt = 0
	for _, p := range o.pending {
		if p.status == suspect {
			p.status = waiting
		}
	}
	o.flush()
}
