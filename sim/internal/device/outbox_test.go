package device

import (
	"io"
	"testing"

	"wealdsim/sim/internal/wire"
)

func TestUnackedEnvelopesAreResentVerbatimOnTheNextConnection(t *testing.T) {
	r := connected(t)
	first, _ := r.writes(1)
	_, ack := r.writes(2)
	third, _ := r.writes(3)
	r.gets(ack)
	r.Closed(io.EOF)
	r.wait(s)
	r.resent()
	r.accept(wire.MaxVersion)
	r.resent(first, third)
}

func TestRetryAfterIsHonoured(t *testing.T) {
	for name, refusals := range map[string][]wire.Frame{
		"quota":                 {wire.RateLimited.After(60).Stating(6000)},
		"retry":                 {wire.Backpressure.After(60)},
		"a longer wait follows": {wire.Backpressure, wire.Backpressure.After(60)},
	} {
		t.Run(name, func(t *testing.T) {
			r := connected(t)
			send, ack := r.writes(1)
			r.gets(refusals...)
			r.wait(60*s - 1)
			r.resent()
			r.wait(2 * s)
			r.resent(send)
			if r.gets(ack); !r.Idle() || r.OutboxBytes() != 0 {
				t.Error("the outbox is not empty")
			}
		})
	}
}

func TestASpentAllowanceHoldsNewEnvelopesToo(t *testing.T) {
	r := connected(t)
	r.writes(1)
	r.gets(wire.RateLimited.After(60).Stating(6000))
	r.Write(0, 200, 0)
	r.resent()
	if r.wait(61 * s); len(take[wire.Send](r)) != 2 {
		t.Error("they did not both go once the wait was over")
	}
}

func TestARejectedEnvelopeIsNeverResent(t *testing.T) {
	for _, refusal := range []wire.Error{wire.HashMismatch, wire.NotAdmitted, wire.TooLarge.Stating(wire.MaxCiphertext)} {
		r := connected(t)
		r.Beat(Beat{}, 0)
		r.writes(1)
		second, _ := r.writes(1)
		r.gets(refusal, wire.Backpressure)
		r.wait(s)
		r.resent(second)
		r.Closed(io.EOF)
		r.wait(s)
		r.accept(wire.MaxVersion)
		r.resent(second)
	}
}

func TestARefusedBeatDoesNotHoldEnvelopes(t *testing.T) {
	for name, c := range map[string]struct {
		beat    Beat
		n       int
		refusal wire.Error
	}{
		"over budget":  {Beat{}, 61, wire.RateLimited.After(60).Stating(60)},
		"oversize":     {Beat{Size: 4097}, 1, wire.TooLarge.Stating(4096)},
		"foreign":      {Beat{Into: &wire.ID{1}}, 1, wire.NotAdmitted},
		"presence off": {Beat{}, 1, wire.Unsupported},
	} {
		t.Run(name, func(t *testing.T) {
			r := connected(t)
			for range c.n {
				r.Beat(c.beat, 0)
			}
			first, _ := r.writes(1)
			r.gets(c.refusal)
			second, _ := r.writes(2)
			// The beat's minute must not become the wait of an envelope that the database then turns away.
			r.gets(wire.Backpressure)
			r.wait(2 * s)
			r.resent(first, second)
			r.wait(120 * s)
			r.resent()
		})
	}
}
