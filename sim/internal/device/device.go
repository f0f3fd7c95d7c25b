// Package device is one client of a relay: handshake, beats, outbox, catch-up and reconnection.
// It does no I/O. It is handed frames and timers, and hands frames to its Link.
package device

import (
	"math/rand/v2"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/check"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/wire"
)

// Ending is how a device lets go of a connection.
type Ending uint8

// The endings.
const (
	Hangup        Ending = iota // what was sent still arrives
	Reset                       // at once, with a TCP reset
	ResetMidFrame               // the same, after half of a frame
	Abandon                     // without a word: the relay's end stays open for a while
)

// Link carries one connection at a time. After Dial, it calls Opened or Closed
// on its Peer, never from within a call to it, and calls nothing after Close.
type Link interface {
	Dial()
	// Send takes a frame that nobody will change.
	Send(frame []byte)
	Close(Ending)
}

// Peer is the end of a Link that hears from it.
type Peer interface {
	Opened()
	// Receive must not keep the frame.
	Receive(frame []byte)
	Closed(error)
}

// Home is what the devices of one workspace share.
type Home struct {
	Clock  *clock.Clock
	Tally  *tally.Tally
	Keys   *presence.Keyring
	Ledger *check.Ledger
	Rand   *rand.Rand
	// TTL is what a beat asks for.
	TTL time.Duration
	// History is how many envelopes every device holds in each group to begin with.
	History int
	// Greets says that a device beats as soon as it is back, rather than at its next turn.
	Greets bool
	// Halted stops every device from sending anything new.
	Halted bool
	// Online is told when a device has first connected and caught up.
	Online func(*Device)
}

// Traits are what sets one device apart.
type Traits struct {
	Version uint16
	// SendsOnly marks a device that subscribes to nothing.
	SendsOnly bool
	// Delegated marks a device whose beats carry a certificate.
	Delegated bool
}

// Device is one client.
type Device struct {
	// Record is where the device reports what it sends and sees.
	Record *check.Member
	Roster presence.Roster
	// Skew is how wrong its clock is, and TTL, if set, what its beats ask for.
	Skew, TTL time.Duration

	home   *Home
	index  int
	traits Traits
	link   Link

	connection
	beating
	outbox
	catchUp
}

// New returns a device that is not connected. Give it a link, then Start it.
func New(home *Home, index int, traits Traits) *Device {
	d := &Device{Record: home.Ledger.Member(index), home: home, index: index, traits: traits}
	d.groups = make([]group, len(home.Keys.Groups))
	for g := range d.groups {
		d.groups[g].next = uint64(home.History) + 1
	}
	if !traits.SendsOnly {
		d.Roster = presence.NewRoster(len(home.Keys.Members))
	}
	d.absences = 1 // until Start
	return d
}

// Attach gives the device its link.
func (d *Device) Attach(l Link) { d.link = l }

func (d *Device) send(f wire.Frame) { d.sendBytes(wire.Encode(f)) }

func (d *Device) sendBytes(frame []byte) {
	d.home.Tally.Count(results.BytesSent, len(frame))
	d.link.Send(frame)
}

// Receive takes a frame from the relay.
func (d *Device) Receive(frame []byte) {
	d.home.Tally.BytesReceived += int64(len(frame))
	if d.state == online {
		if live, ok := wire.ViewLive(frame); ok {
			d.hear(live)
			return
		}
		if e, ok := wire.ViewPush(frame); ok {
			d.pushed(e)
			return
		}
	}
	f, err := wire.Decode(frame)
	switch {
	case err != nil:
		d.Malformed(err.Error())
	case d.state == online:
		d.handle(f)
	default:
		d.shakeHands(f)
	}
}

func (d *Device) handle(f wire.Frame) {
	switch f := f.(type) {
	case wire.SendAck:
		d.acked(f)
	case wire.SubAck:
		d.subscribed(f)
	case wire.Recon:
		d.answered(f)
	case wire.Error:
		d.refused(f)
	case wire.Other, wire.Bye:
	case wire.Push:
		d.Malformed("a PUSH that holds no envelope")
	default:
		d.Malformed("a frame that has no place after the handshake")
	}
}

// Idle reports whether the device is connected and waits for nothing.
func (d *Device) Idle() bool { return d.CaughtUp() && d.Unacked() == 0 }
