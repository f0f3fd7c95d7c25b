package kinds

import (
	"io"
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

func TestUnackedEnvelopesAreResentVerbatimOnTheNextConnection(t *testing.T) {
	c := connected(t)
	first, _ := c.writes(1)
	_, ack := c.writes(2)
	third, _ := c.writes(3)
	c.gets(ack)
	c.Closed(io.EOF)
	c.wait(s)
	c.resent()
	c.accept()
	c.resent(first, third)
}

func TestRetryAfterIsHonoured(t *testing.T) {
	for name, refusals := range map[string][]wire.Frame{
		"quota":                 {wire.RateLimited.After(60).Stating(6000)},
		"retry":                 {wire.Backpressure.After(60)},
		"a longer wait follows": {wire.Backpressure, wire.Backpressure.After(60)},
	} {
		t.Run(name, func(t *testing.T) {
			c := connected(t)
			send, ack := c.writes(1)
			c.gets(refusals...)
			c.wait(60*s - 1)
			c.resent()
			c.wait(2 * s)
			c.resent(send)
			c.gets(ack)
			held := envelopes.Of(c.home).Survey(&results.Sample{Gauges: map[results.Gauge]float64{}})
			if !c.home.Idle(c.Device) || held != 0 {
				t.Error("the outbox is not empty")
			}
		})
	}
}

func TestASpentAllowanceHoldsNewEnvelopesToo(t *testing.T) {
	c := connected(t)
	c.writes(1)
	c.gets(wire.RateLimited.After(60).Stating(6000))
	c.write()
	c.resent()
	c.wait(61 * s)
	sends := take[wire.Send](c)
	if len(sends) != 2 {
		t.Error("they did not both go once the wait was over")
	}
}

func TestARejectedEnvelopeIsNeverResent(t *testing.T) {
	for _, refusal := range []wire.Error{wire.HashMismatch, wire.NotAdmitted, wire.TooLarge.Stating(wire.MaxCiphertext)} {
		c := connected(t)
		c.beat(beats.Style{})
		c.writes(1)
		second, _ := c.writes(1)
		c.gets(refusal, wire.Backpressure)
		c.wait(s)
		c.resent(second)
		c.Closed(io.EOF)
		c.wait(s)
		c.accept()
		c.resent(second)
	}
}

func TestARefusedBeatDoesNotHoldEnvelopes(t *testing.T) {
	for name, sent := range map[string]struct {
		beat    beats.Style
		n       int
		refusal wire.Error
	}{
		"over budget":  {beats.Style{}, 61, wire.RateLimited.After(60).Stating(60)},
		"oversize":     {beats.Style{Size: 4097}, 1, wire.TooLarge.Stating(4096)},
		"foreign":      {beats.Style{Into: &wire.ID{1}}, 1, wire.NotAdmitted},
		"presence off": {beats.Style{}, 1, wire.Unsupported},
	} {
		t.Run(name, func(t *testing.T) {
			c := connected(t)
			for range sent.n {
				c.beat(sent.beat)
			}
			first, _ := c.writes(1)
			c.gets(sent.refusal)
			second, _ := c.writes(2)
			// The beat's minute must not become the wait of an envelope that the database then turns away.
			c.gets(wire.Backpressure)
			c.wait(2 * s)
			c.resent(first, second)
			c.wait(120 * s)
			c.resent()
		})
	}
}
