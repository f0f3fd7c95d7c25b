package device

import (
	"bytes"
	"fmt"

	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/protocol/wire"
)

// Opened starts the handshake. The first group picks the workspace, so a device that subscribes to nothing names it too.
func (d *Device) Opened() {
	if d.heir != nil {
		d.heir.Opened()
		return
	}
	named := []wire.ID{d.home.Keys.Groups[0]}
	for _, g := range d.joined {
		if g > 0 {
			named = append(named, d.home.Keys.Groups[g])
		}
	}
	d.state, d.version, d.offered = greeting, 0, d.offer()
	d.send(wire.Connect{Version: d.offered, Groups: named, Clock: d.home.Clock.Millis()})
}

func (d *Device) shakeHands(f wire.Frame) {
	key := &d.home.Keys.Members[d.Index]
	switch f := f.(type) {
	case wire.ConnectAck:
		if f.Version > d.offered {
			d.untrue(fmt.Sprintf("chose protocol version %d, although the device had offered %d at most", f.Version, d.offered))
		}
		d.version = min(f.Version, d.offered)
	case wire.AuthChallenge:
		if d.version == 0 {
			d.Malformed("a challenge before any version was agreed")
			return
		}
		if d.state == greeting && bytes.Equal(f.Challenge, d.home.challenge) {
			d.untrue("gave two connections the same challenge, so that the AUTH of one would let the other in")
		}
		d.state, d.home.challenge = proving, f.Challenge
		d.send(wire.Auth{Key: key.Public(), Signature: d.home.Keys.Signer.Sign(key, f.Challenge)})
	case wire.AuthAck:
		if d.state != proving {
			d.Malformed("AUTH_ACK before any challenge")
			return
		}
		d.up(f.Enforced == 0)
	case wire.Error:
		d.turnedAway(f)
	case wire.Other:
	default:
		d.Malformed("a frame that has no place in the handshake")
	}
}

func (d *Device) untrue(what string) {
	observe.Emit(d.home.Stream, observe.Untrue{Device: d.Index, What: what})
}

func (d *Device) turnedAway(e wire.Error) {
	switch {
	case e.Is(wire.Unsupported) && d.version == 0:
		d.offerLower(e)
	case e.Is(wire.Backpressure):
		d.fail(fmt.Errorf("%w: the relay ended the handshake with %s", cause.Database, e), retryAfter(e))
	case e.Is(wire.RateLimited) && e.Limit() == 0:
		d.fail(fmt.Errorf("%w, with %s", cause.PastDeadline, e), retryAfter(e))
	case e.Class == wire.ClassDenied:
		d.fail(fmt.Errorf("%w with %s", cause.Denied, e), retryAfter(e))
	default:
		d.fail(fmt.Errorf("%w with %s", cause.EndedByRelay, e), retryAfter(e))
	}
}

func (d *Device) up(unguarded bool) {
	now, again := d.home.Clock.Now, d.everUp
	d.state, d.since, d.trouble, d.everUp = online, now, nil, true
	d.nextOffer = 0
	d.epoch++
	d.mark(d.version)
	observe.Emit(d.home.Stream, observe.Connected{
		Device: d.Index, Offered: d.highest, Version: d.version, Again: again, Took: now - d.wantedAt, Unguarded: unguarded,
	})
	d.subscribeAll()
	for _, kind := range d.home.Traffic {
		kind.Up(d)
	}
}

// ready marks the end of catching up, which shows that the connection is sound.
func (d *Device) ready() {
	if d.wasReady {
		return
	}
	first := !d.everReady
	d.failures, d.wasReady, d.everReady = 0, true, true
	observe.Emit(d.home.Stream, observe.Ready{Device: d.Index, First: first, Took: d.home.Clock.Now - d.since})
}
