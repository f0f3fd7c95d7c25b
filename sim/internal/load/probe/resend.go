package probe

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

// resendEvery is how soon a resend goes once more when the relay has put it off.
const resendEvery = time.Second

// Resent is what followed when the subject sent an acknowledged envelope again, as a client does that has missed the ack.
type Resent struct {
	*Episode
	// Envelope is nil if the probe never had one that was acknowledged and delivered.
	Envelope *envelopes.Envelope
	// Reconnected says that it went on another connection than the first time.
	Reconnected bool
	// Acks are the seqs that the relay answered with, and Served those under which the subject then fetched it.
	Acks, Served []uint64
	// Pushed counts the times that it reached the bystander again.
	Pushed int
}

// resender is the state of the resend script. now is the outcome that the present episode is filling in, and nil between episodes.
type resender struct {
	*Probe
	first *envelopes.Envelope
	frame []byte // nil until the bystander has had the envelope
	now   *Resent
}

// resend has the subject repeat an envelope on the connection that had its ack, and then on a new one.
func (p *Probe) resend() {
	r := &resender{Probe: p}
	observe.On(p.Stream, r.acknowledged)
	observe.On(p.Stream, r.received)
	p.startEpisode()
	p.Do(func() { r.first = p.write(p.subject) })
	p.roundTrip(p.subject)
	p.await(r.ready)
	r.try(false)
	p.Do(func() { rejoin(p.subject, device.Hangup) })
	p.startEpisode()
	r.try(true)
}

func (r *resender) ready() bool { return r.frame != nil && r.first.Acked() }

func (r *resender) acknowledged(o envelopes.Acknowledged) {
	if r.now != nil && o.Device == plan.Subject && o.Item.Hash == r.first.Hash {
		r.now.Acks = append(r.now.Acks, o.Item.Seq)
		r.tell(plan.Subject, fmt.Sprintf("SEND_ACK with seq %d", o.Item.Seq))
	}
}

func (r *resender) received(o envelopes.Received) {
	switch f := o.Frame; {
	case r.first == nil || f.Hash != r.first.Hash:
	case r.frame == nil:
		r.frame = wire.NewEnvelope(f.Group, bytes.Clone(f.CT)).SendFrame()
	case r.now == nil:
	case o.Reader == plan.Bystander:
		r.now.Pushed++
	case !slices.Contains(r.now.Served, f.Seq):
		r.now.Served = append(r.now.Served, f.Seq)
		r.tell(plan.Subject, fmt.Sprintf("fetches the group, and has it as seq %d", f.Seq))
	}
}

// try adds the steps of one resend.
func (r *resender) try(reconnected bool) {
	outcome := &Resent{Reconnected: reconnected}
	var sentAt time.Duration
	var refusals int
	going := func() bool { return outcome.Envelope != nil && !r.episode.over }
	send := func() {
		sentAt, refusals = r.Now(), len(r.episode.Refusals)
		r.subject.Send(r.frame)
	}
	r.Do(func() {
		if r.ready() {
			outcome.Envelope, r.now = r.first, outcome
		}
		if going() {
			r.tell(plan.Subject, "SEND of the same envelope again")
			send()
		}
	})
	r.Within(policy.Patience, func() bool {
		if !going() || len(outcome.Acks) > 0 {
			return true
		}
		if all := r.episode.Refusals; len(all) > refusals && r.Now()-sentAt >= resendEvery {
			if class := all[len(all)-1].Class; class != wire.ClassRetry && class != wire.ClassQuota {
				return true
			}
			send()
		}
		return false
	})
	r.roundTrip(r.subject)
	r.Do(func() {
		if going() && len(outcome.Acks) > 0 {
			r.subject.Refetch(0)
		}
	})
	r.Within(patience, func() bool {
		return !going() || (r.subject.CaughtUp() && (len(outcome.Acks) == 0 || len(outcome.Served) > 0))
	})
	r.Do(func() {
		outcome.Episode, r.now = r.episode, nil
		observe.Emit(r.Stream, *outcome)
	})
}
