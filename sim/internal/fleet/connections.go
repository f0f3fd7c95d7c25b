package fleet

import (
	"errors"
	"fmt"

	"wealdsim/results"
	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/excuse"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/traffic"
	"wealdsim/sim/internal/wire"
)

// countConnections keeps the figures that belong to no one kind of traffic.
func (w *workspace) countConnections() {
	t := w.Tally
	sent, received := t.Counter(results.BytesSent), t.Counter(results.BytesReceived)
	observe.On(w.Stream, func(o observe.Bytes) {
		*sent += int64(o.Sent)
		*received += int64(o.Received)
	})
	observe.On(w.Stream, w.connected)
	observe.On(w.Stream, func(o observe.Ready) {
		if o.First {
			w.fleet.joined()
		}
	})
	observe.On(w.Stream, w.notConnected)
	observe.On(w.Stream, w.disconnected)
	observe.On(w.Stream, w.refused)
	observe.On(w.Stream, func(o observe.Odd) { t.Odd(o.What) })
	observe.On(w.Stream, func(o observe.Malformed) {
		t.Count(results.MalformedFrames, 1)
		t.Doubt("The relay sent a frame that the protocol does not allow: " + o.Why + ".")
	})
}

// unhindered reports whether the run is doing nothing to a device just now, so that what befalls it is worth a remark.
func (w *workspace) unhindered(device int) bool {
	return w.Excuses.Hindered(device, w.Now(), w.Now()) == excuse.None
}

func (w *workspace) connected(o observe.Connected) {
	switch {
	case o.Again:
		w.Tally.Count(results.Reconnects, 1)
	case w.probe != nil:
		w.Tally.Count(results.ProbeDevicesConnected, 1)
	default:
		w.Tally.Count(results.DevicesConnected, 1)
	}
	if o.Version < o.Offered {
		w.Tally.Odd(fmt.Sprintf("Connections on which the relay spoke protocol version %d rather than %d", o.Version, o.Offered))
	}
}

func (w *workspace) notConnected(o observe.NotConnected) {
	switch {
	case errors.Is(o.Err, device.ErrOwnLimit):
		w.Tally.Doubt(fmt.Sprintf("Not the relay's doing: %v.", o.Err))
		return
	case errors.Is(o.Err, device.ErrFull):
		w.Tally.Count(results.ConnectsRefused, 1)
	default:
		w.Tally.Count(results.ConnectsFailed, 1)
	}
	if w.unhindered(o.Device) {
		w.Tally.Odd("Attempts to connect that failed with no fault on")
	}
}

func (w *workspace) disconnected(o observe.Closed) {
	switch {
	case w.Excuses.CoversHangUp(o.Device) != excuse.None:
	case o.By == observe.ByDevice:
		w.Tally.Odd("Connections that a device gave up, because the relay refused or garbled an answer that it needed")
	case o.By == observe.ByRelay && w.Role(o.Device) == traffic.Ordinary:
		w.Tally.Count(results.UnexpectedDisconnects, 1)
	}
}

func (w *workspace) refused(o observe.Refused) {
	declared := w.Excuses.PresenceOff && o.Error.Is(wire.Unsupported)
	if w.probe == nil && !declared && w.unhindered(o.Device) {
		w.Tally.Odd("Refusals with " + o.Error.String())
	}
}
