package device

import (
	"errors"
	"fmt"
	"time"

	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	firstBackoff     = 500 * time.Millisecond
	longestBackoff   = 10 * time.Second
	handshakeTimeout = 15 * time.Second
	retryWhenFull    = 5 * time.Second
)

// Why a device could not connect. Package cause has the other reasons.
var (
	ErrFull        error = cause.AtCap
	ErrNotAdmitted error = cause.Denied
	ErrNotARelay   error = cause.NotARelay
	// ErrOwnLimit marks a failure that is the generator's, such as running out of ports.
	ErrOwnLimit error = cause.OwnLimit
	// ErrOversize is how a Link reports a message that is too large to be a frame, or is text.
	ErrOversize = errors.New("a text message, or one over the size limit")
)

var errNoHandshake = fmt.Errorf("%w: no handshake within %s", cause.TimedOut, handshakeTimeout)

type state uint8

const (
	offline state = iota
	dialing
	greeting // CONNECT is out
	proving  // AUTH is out
	online
)

type connection struct {
	state   state
	version uint16 // as agreed with the relay
	// offered is the version in the newest CONNECT. nextOffer, unless it is 0, bounds the next, as a higher one has just been refused.
	offered, nextOffer uint16
	failures           uint8 // in a row
	absences           int16 // calls of Leave that no Return has matched yet; it connects only at 0
	// everUp and everReady say that some connection has been authenticated, and that one has caught up.
	everUp, everReady bool
	epoch             uint32 // changes with every state that a timer might outlive
	since             time.Duration
	wantedAt          time.Duration // when the device began to try for its next connection
	trouble           error
}

// Online reports whether the handshake is done.
func (d *Device) Online() bool { return d.state == online }

// Version is the protocol version that the relay chose for the newest connection.
func (d *Device) Version() uint16 { return d.version }

// Since is when the device last connected or disconnected.
func (d *Device) Since() time.Duration { return d.since }

// HasConnected reports whether the device has ever connected and caught up.
func (d *Device) HasConnected() bool { return d.everReady }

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
	d.drop(how, observe.ByRun)
}

// Return ends an absence, and connects at once if there is no other.
func (d *Device) Return() {
	d.absences--
	d.wantedAt = d.home.Clock.Now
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
		d.drop(how, observe.ByRun)
		d.retry(0)
	}
}

func (d *Device) dial() {
	d.state = dialing
	d.later(handshakeTimeout, func() { d.fail(errNoHandshake, 0) })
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
		d.later(atLeast+d.Backoff(d.failures), d.dial)
		d.failures = min(d.failures+1, 8)
	}
}

// Backoff is a random wait, which grows with the failures in a row.
func (d *Device) Backoff(failures uint8) time.Duration {
	most := min(firstBackoff<<failures, longestBackoff)
	return most/4 + time.Duration(d.Rand.Int64N(int64(most*3/4)))
}

func (d *Device) drop(how Ending, by observe.Closer) {
	if d.state != offline {
		d.link.Close(how)
	}
	d.down(by, nil)
}

func (d *Device) down(by observe.Closer, err error) {
	wasOnline := d.state == online
	d.state = offline
	d.epoch++
	if !wasOnline {
		return
	}
	now, opened := d.home.Clock.Now, d.since
	d.since, d.wantedAt = now, now
	observe.Emit(d.home.Stream, observe.Closed{
		Device: d.Index, By: by, Swamped: by == observe.ByRelay && d.swamped(), Open: now - opened, Silent: now - max(d.lastFrame, d.lastSent), Err: err,
	})
	d.mark(0)
	d.abandonRequests()
	for _, kind := range d.home.Traffic {
		kind.Down(d)
	}
}

// fail ends an attempt to connect.
func (d *Device) fail(err error, wait time.Duration) {
	d.drop(Reset, observe.ByDevice)
	d.failed(err, wait)
}

func (d *Device) failed(err error, wait time.Duration) {
	d.trouble, d.nextOffer = err, 0
	observe.Emit(d.home.Stream, observe.NotConnected{Device: d.Index, Err: err})
	if errors.Is(err, ErrFull) || errors.Is(err, cause.RateLimited) {
		wait = retryWhenFull
	}
	d.retry(wait)
}

// Closed takes the end of a connection that the device did not ask for.
func (d *Device) Closed(err error) {
	if d.heir != nil {
		d.mark(0)
		d.heir.Closed(err)
		return
	}
	wasOnline, by := d.state == online, observe.ByRelay
	switch {
	case !errors.Is(err, ErrOversize):
		d.doubtCeiling(err)
	case wasOnline:
		d.Malformed(err.Error())
		by = observe.ByDevice // it is our end that closes on such a message
	default:
		err = fmt.Errorf("%w: %w", ErrNotARelay, err)
	}
	if d.swamped() {
		d.failures = 0 // catching up was making progress, so the backoff starts afresh
	}
	d.down(by, err)
	if wasOnline {
		d.retry(0)
	} else {
		d.failed(err, 0)
	}
}

// Malformed takes a frame that makes no sense.
func (d *Device) Malformed(why string) {
	if d.state == online {
		observe.Emit(d.home.Stream, observe.Malformed{Device: d.Index, Why: why})
	} else {
		d.fail(fmt.Errorf("%w: %s", ErrNotARelay, why), 0)
	}
}
