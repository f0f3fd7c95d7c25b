// Package device is one client of a relay: its handshake, its subscriptions, catching up and reconnecting.
//
// A device does no I/O. It is handed frames and timers, hands frames to its Link, and emits
// observations without knowing who reads them. What it sends is up to its kinds of Traffic.
package device

import (
	"math/rand/v2"
	"time"

	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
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

// Traffic is one kind of traffic, as the devices of a workspace send and receive it.
type Traffic interface {
	// Up is called when a device has been authenticated, and Down when that connection has ended.
	Up(*Device)
	Down(*Device)
	// Receive reports whether the frame is of this kind, and handles it if so. It must not keep the frame.
	Receive(d *Device, frame []byte) bool
	// Fits says how well a refusal fits what the device has sent of this kind. Refused then gives every kind the outcome.
	Fits(*Device, wire.Error) Fit
	Refused(*Device, Refusal)
}

// Home is what the devices of one workspace share.
type Home struct {
	Clock  *clock.Clock
	Stream *observe.Stream
	Keys   *presence.Keyring
	Groups *members.Groups
	// Rand is for what concerns the whole workspace, and Seed for the devices' own.
	Rand *rand.Rand
	Seed uint64
	// Heads is the newest seq in each group before the run. Every device holds all up to there to begin with.
	Heads   []uint64
	Traffic []Traffic
	// Ceiling may be shared with other workspaces that are on the same relay and clock. New makes one if there is none.
	Ceiling *Ceiling

	bytes     *observe.Topic[observe.Bytes]
	histories []history // by group
	challenge []byte    // the newest that any of the devices was given
}

// Device is one client.
type Device struct {
	// Index is the device's place in its workspace.
	Index int
	// Roster is what the device shows of its colleagues. One that keeps none knows only whether presence is available.
	Roster presence.Roster
	// Rand is the device's own, so that it does the same whichever others share its clock.
	Rand *rand.Rand

	home    *Home
	link    Link
	heir    Peer   // nil unless the device has surrendered its link
	highest uint16 // protocol version

	connection
	holdings
	catchUp
	lastFrame  time.Duration
	lastSent   time.Duration
	transcript transcript
}

// New returns a device that speaks up to that protocol version and is not connected. Give it a link, then Start it.
func New(home *Home, index int, version uint16) *Device {
	home.bytes = observe.TopicOf[observe.Bytes](home.Stream)
	if home.Ceiling == nil {
		home.Ceiling = &Ceiling{}
	}
	d := &Device{Index: index, Rand: rand.New(rand.NewPCG(home.Seed, uint64(index)*0x9e3779b97f4a7c15)), home: home, highest: version}
	d.joined = home.Groups.Of(index)
	d.groups = make([]group, len(d.joined))
	for i, g := range d.joined {
		d.groups[i].next = home.Heads[g] + 1
	}
	d.absences = 1 // until Start
	return d
}

// Attach gives the device its link.
func (d *Device) Attach(l Link) { d.link = l }

func (d *Device) send(f wire.Frame) { d.Send(wire.Encode(f)) }

// Send transmits an encoded frame, which nobody may change afterwards.
func (d *Device) Send(frame []byte) {
	d.home.bytes.Emit(observe.Bytes{Sent: len(frame)})
	d.transcribe(frame, true)
	d.lastSent = d.home.Clock.Now
	d.link.Send(frame)
}

// Receive takes a frame from the relay.
func (d *Device) Receive(frame []byte) {
	d.home.bytes.Emit(observe.Bytes{Received: len(frame)})
	d.transcribe(frame, false)
	if d.state == online {
		d.lastFrame = d.home.Clock.Now
		for _, kind := range d.home.Traffic {
			if kind.Receive(d, frame) {
				return
			}
		}
	}
	if d.heir != nil {
		d.heir.Receive(frame)
		return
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
	case wire.SubAck:
		d.subscribed(f)
	case wire.Recon:
		d.answered(f)
	case wire.Error:
		d.refused(f)
	case wire.Bye: // the close follows
	case wire.Other, wire.Blob, wire.Handshake, wire.Call, wire.Media:
		d.odd("Frames of a kind that no device had asked for, which were skipped")
	case wire.Push:
		d.Malformed("a PUSH that holds no envelope")
	default:
		d.unasked("a frame that has no place after the handshake")
	}
}

func (d *Device) odd(what string) { observe.Emit(d.home.Stream, observe.Odd{What: what}) }

// LastFrame is when a frame last arrived on an authenticated connection.
func (d *Device) LastFrame() time.Duration { return d.lastFrame }
