package device

import (
	"errors"
	"fmt"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/wire"
)

const (
	firstBackoff     = 500 * time.Millisecond
	longestBackoff   = 10 * time.Second
	handshakeTimeout = 15 * time.Second
	retryWhenFull    = 5 * time.Second
)

// Why a device could not connect.
var (
	ErrFull        = errors.New("the relay answered HTTP 503")
	ErrNotAdmitted = errors.New("the relay refused the device")
	ErrNotARelay   = errors.New("the server does not speak the relay's protocol")
	// ErrOwnLimit marks a failure that is the generator's, such as running out of ports.
	ErrOwnLimit = errors.New("the generator ran out of a resource")
	// ErrOversize is how a Link reports a message that is too large to be a frame, or is text.
	ErrOversize = errors.New("a text message, or one over the size limit")
)

type state uint8

const (
	offline state = iota
	dialing
	greeting // CONNECT is out
	proving  // AUTH is out
	online
)

type connection struct {
	state    state
	version  uint16 // as agreed with the relay
	failures uint8  // in a row
	absences int16  // reasons to stay away
	everUp   bool
	epoch    uint32 // changes with every state that a timer might outlive
	since    time.Duration
	trouble  error
}

// Online reports whether the handshake is done.
func (d *Device) Online() bool { return d.state == online }

// Since is when the device last connected or disconnected.
func (d *Device) Since() time.Duration { return d.since }

// HasConnected reports whether the device has ever connected and caught up.
func (d *Device) HasConnected() bool { return d.everUp }

// Trouble is why the last attempt to connect failed, if it did.
func (d *Device) Trouble() error { return d.trouble }

// Start connects for the first time.
func (d *Device) Start() { d.Return() }

// Leave disconnects and stays away until a matching Return.
func (d *Device) Leave(how Ending) {
	d.absences++
	if how == Hangup && d.state == online {
		d.send(wire.Bye{})
	}
	d.drop(how)
}

// Return ends an absence, and connects at once if there is no other.
func (d *Device) Return() {
	d.absences--
	d.Hurry()
}

// Hurry cuts a backoff short.
func (d *Device) Hurry() {
	if d.state == offline && d.absences == 0 {
		d.failures = 0
		d.dial()
	}
}

// Reconnect gives up the connection, as when the link is found dead, and backs off.
func (d *Device) Reconnect(how Ending) {
	if d.state != offline {
		d.drop(how)
		d.retry(0)
	}
}

func (d *Device) dial() {
	d.state = dialing
	d.later(handshakeTimeout, func() { d.fail(fmt.Errorf("no handshake within %s", handshakeTimeout), 0) })
	d.link.Dial()
}

// later sets a timer that is forgotten when the device next connects or disconnects.
func (d *Device) later(wait time.Duration, f func()) {
	d.epoch++
	epoch := d.epoch
	d.home.Clock.After(wait, func() {
		if d.epoch == epoch {
			f()
		}
	})
}

func (d *Device) retry(atLeast time.Duration) {
	if d.absences == 0 {
		d.later(atLeast+d.backoff(d.failures), d.dial)
		d.failures = min(d.failures+1, 8)
	}
}

func (d *Device) backoff(failures uint8) time.Duration {
	most := min(firstBackoff<<failures, longestBackoff)
	return most/4 + time.Duration(d.home.Rand.Int64N(int64(most*3/4)))
}

func (d *Device) drop(how Ending) {
	if d.state != offline {
		d.link.Close(how)
	}
	d.down(false)
}

func (d *Device) down(byRelay bool) {
	wasOnline := d.state == online
	d.state = offline
	d.epoch++
	if wasOnline {
		d.since = d.home.Clock.Now
		d.Record.Disconnected(byRelay)
		d.Roster.SetAvailable(false)
		d.abandonRequests()
		d.forgetSends()
	}
}

// fail ends an attempt to connect.
func (d *Device) fail(err error, retryAfter time.Duration) {
	d.drop(Reset)
	d.failed(err, retryAfter)
}

func (d *Device) failed(err error, retryAfter time.Duration) {
	d.trouble = err
	switch {
	case errors.Is(err, ErrFull):
		d.home.Tally.Count(results.ConnectsRefused, 1)
		retryAfter = retryWhenFull
	case errors.Is(err, ErrOwnLimit):
		d.home.Tally.Doubt(fmt.Sprintf("Not the relay's doing: %v.", err))
	default:
		d.home.Tally.Count(results.ConnectsFailed, 1)
	}
	d.retry(retryAfter)
}

// Opened starts the handshake.
func (d *Device) Opened() {
	d.state, d.version = greeting, 0
	d.send(wire.Connect{Version: d.traits.Version, Groups: d.home.Keys.Groups, Clock: d.home.Clock.Millis()})
}

// Closed takes the end of a connection that the device did not ask for.
func (d *Device) Closed(err error) {
	wasOnline := d.state == online
	if wasOnline && errors.Is(err, ErrOversize) {
		d.Record.Malformed(err.Error())
	}
	d.down(true)
	if wasOnline {
		d.retry(0)
	} else {
		d.failed(err, 0)
	}
}

// Malformed takes a frame that makes no sense.
func (d *Device) Malformed(why string) {
	if d.state == online {
		d.Record.Malformed(why)
	} else {
		d.fail(fmt.Errorf("%w: %s", ErrNotARelay, why), 0)
	}
}

func (d *Device) shakeHands(f wire.Frame) {
	key := &d.home.Keys.Members[d.index]
	switch f := f.(type) {
	case wire.ConnectAck:
		d.version = min(f.Version, d.traits.Version)
	case wire.AuthChallenge:
		if d.version == 0 {
			d.Malformed("a challenge before any version was agreed")
			return
		}
		d.state = proving
		d.send(wire.Auth{Key: key.Public(), Signature: d.home.Keys.Signer.Sign(key, f.Challenge)})
	case wire.AuthAck:
		if d.state != proving {
			d.Malformed("AUTH_ACK before any challenge")
			return
		}
		d.up()
	case wire.Error:
		err := fmt.Errorf("the relay ended the handshake with %s", f)
		if f.Class == wire.ClassDenied {
			err = fmt.Errorf("%w with %s", ErrNotAdmitted, f)
		}
		d.fail(err, min(time.Duration(f.RetryAfter)*time.Second, time.Hour))
	case wire.Other:
	default:
		d.Malformed("a frame that has no place in the handshake")
	}
}

func (d *Device) up() {
	d.state, d.since, d.trouble = online, d.home.Clock.Now, nil
	d.epoch++
	d.Record.Connected(d.version)
	d.Roster.SetAvailable(d.version >= wire.PresenceVersion && !d.presenceOff)
	if d.everUp {
		d.home.Tally.Count(results.Reconnects, 1)
	}
	d.subscribeAll()
	d.flush()
	if d.home.Greets {
		d.Beat(Beat{}, d.home.Clock.Now)
	}
}

// ready marks the end of catch-up, which shows that the connection is sound.
func (d *Device) ready() {
	d.failures = 0
	if !d.everUp {
		d.everUp = true
		d.home.Online(d)
	}
}
