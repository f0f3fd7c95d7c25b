package observe

import "wealdsim/sim/internal/protocol/wire"

// Subscribing says that a device has sent a SUB.
type Subscribing struct{ Device, Group int }

// Subscribed says that the SUB has been answered, with the group's head.
type Subscribed struct {
	Device, Group int
	Head          uint64
}

// Listening says that the relay has answered a later request too, which proves that the subscription is in effect.
// The answer to the SUB does not, since a relay may queue it just before it subscribes.
type Listening struct{ Device, Group int }

// CatchingUp says that from now on a pushed envelope may be one that the device asked for, rather than a new one.
type CatchingUp struct{ Device, Group int }

// CaughtUp says that the device has nothing more to fetch in that group.
type CaughtUp struct{ Device, Group int }

// Notice says that a downgrade notice has arrived.
type Notice struct{ Device, Group int }

// Asking says that a device has sent a RECON. Lists says that it holds a list of hashes, and so asks for envelopes.
type Asking struct {
	Device, Group int
	Lists         bool
}

// Reconciled says that a device and the relay have nothing left to compare from that seq on. Held is what the device has there, and must not be kept.
type Reconciled struct {
	Device, Group int
	From          uint64
	Held          wire.Items
}

// Answered says that the oldest of its RECONs has been answered. Rows is how much of the group's log a relay reconciles.
type Answered struct{ Device, Rows int }
