package observe

import (
	"time"

	"wealdsim/sim/internal/protocol/wire"
)

// Connected says that the relay has authenticated a device.
type Connected struct {
	Device int
	// Offered is the highest protocol version that the device speaks, and Version the one that the relay chose.
	// Offered is not lowered by the refusal of a version, so that a relay gains nothing by refusing.
	Offered, Version uint16
	// Again says that the device had been connected before.
	Again bool
	// Took is the time since the device first tried for this connection, failed attempts included.
	Took time.Duration
	// Unguarded says that the relay, by its own word, enforces no access set.
	Unguarded bool
}

// Ready says that a connection has subscribed to all of its groups and fetched what it had missed.
type Ready struct {
	Device int
	// First says that the device has never got so far before.
	First bool
	// Took is the time since it was authenticated.
	Took time.Duration
}

// NotConnected says that an attempt to connect has failed.
type NotConnected struct {
	Device int
	// Err wraps its cause, if that is known: see package cause.
	Err error
}

// VersionRefused says that the relay has refused a protocol version, and that the device will offer a lower one at once.
// That is no failure to connect.
type VersionRefused struct {
	Device  int
	Version uint16
}

// Closer is who ended a connection.
type Closer uint8

// The closers.
const (
	// ByRun is a fault that the run injected.
	ByRun Closer = iota
	// ByRelay is the relay, or whatever stands in front of it.
	ByRelay
	// ByDevice is a device that gave up, because the relay had refused or garbled an answer that it needed.
	ByDevice
)

// Closed says that an authenticated connection has ended.
type Closed struct {
	Device int
	By     Closer
	// Swamped says that the relay ended it while the device waited for answers in several groups, behind a backlog that could
	// fill a queue. The protocol lets a relay end a connection whose answer does not fit.
	Swamped bool
	// Open is how long the connection had been authenticated, and Silent how long no frame had passed either way.
	Open, Silent time.Duration
	// Err is how the link ended, unless the device ended it.
	Err error
}

// Refused says that an ERROR frame has arrived on an authenticated connection.
type Refused struct {
	Device int
	Error  wire.Error
}

// Malformed says that a frame has arrived which the protocol does not allow.
type Malformed struct {
	Device int
	Why    string
	// Unasked says that the frame is well formed, and answers nothing that the device had asked.
	Unasked bool
}

// Untrue says that a handshake has gone against the protocol, in a way that the device can carry on from. What follows "the relay".
type Untrue struct {
	Device int
	What   string
}

// Odd says that the relay did something which breaks no promise, but which an operator should hear of.
type Odd struct {
	// What names such occasions, in words that a colon and their number can follow.
	What string
}

// Bytes says that a frame of that size has left a device, or has reached it.
type Bytes struct{ Sent, Received int }

// Departed says that a device is being removed from the workspace, and so is owed nothing from now on.
type Departed struct{ Device int }

// Restarting says that a restart of the run's own may end any connection until then.
type Restarting struct{ Until time.Duration }

// Backfilled says that a device has had an envelope which was stored before it subscribed, and so did not come by fan-out.
type Backfilled struct{ Device, Group int }
