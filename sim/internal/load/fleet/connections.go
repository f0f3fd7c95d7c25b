package fleet

import (
	"errors"
	"fmt"
	"time"

	"github.com/coder/websocket"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/wire"
)

// countConnections keeps the figures that belong to no one kind of traffic.
func (w *workspace) countConnections() {
	t := w.Tally
	sent, received := t.Counter(results.BytesSent), t.Counter(results.BytesReceived)
	sentUnderLoad, receivedUnderLoad := t.Counter(results.BytesSentUnderLoad), t.Counter(results.BytesReceivedUnderLoad)
	observe.On(w.Stream, func(o observe.Bytes) {
		if w.Loading {
			*sentUnderLoad += int64(o.Sent)
			*receivedUnderLoad += int64(o.Received)
		}
		*sent += int64(o.Sent)
		*received += int64(o.Received)
	})
	observe.On(w.Stream, w.connected)
	observe.On(w.Stream, func(observe.Connected) { w.CountUnderLoad(results.HandshakesUnderLoad) })
	observe.On(w.Stream, func(observe.Subscribed) { w.CountUnderLoad(results.SubscriptionsUnderLoad) })
	observe.On(w.Stream, func(o observe.Answered) {
		t.Count(results.ReconRounds, 1)
		t.Count(results.ReconRows, o.Rows)
		if w.Loading {
			t.Count(results.ReconRowsUnderLoad, o.Rows)
		}
	})
	observe.On(w.Stream, func(o observe.Ready) {
		if o.First {
			w.fleet.joined()
		}
	})
	observe.On(w.Stream, w.notConnected)
	observe.On(w.Stream, func(observe.VersionRefused) { t.Count(results.VersionsRefused, 1) })
	observe.On(w.Stream, w.disconnected)
	observe.On(w.Stream, w.refused)
	observe.On(w.Stream, func(o observe.Odd) { t.Odd(o.What) })
	observe.On(w.Stream, func(o observe.Malformed) {
		t.Count(results.MalformedFrames, 1)
		if !o.Unasked {
			t.Doubt(results.UnreadableFrame, "The relay sent a frame that could not be read: "+o.Why+".")
		}
	})
}

// unhindered reports whether the run is doing nothing to a device just now, so that what befalls it is worth a remark.
func (w *workspace) unhindered(device int) bool {
	return w.Excuses.Hindered(device, w.Now(), w.Now()) == excuse.None
}

// byVersion has the counter for the connections of each protocol version.
var byVersion = [wire.MaxVersion + 1]results.Counter{
	1: results.ConnectionsVersion1, 2: results.ConnectionsVersion2, 3: results.ConnectionsVersion3, 4: results.ConnectionsVersion4,
}

const withoutBeats = "The relay spoke protocol version 1, which has no presence, so beats that the scenario asks for were not sent. " +
	"To test such a relay, run presence-off, or say `relay: {presence: off}`."

func (w *workspace) connected(o observe.Connected) {
	w.fleet.joining.attempts.Admitted = true
	w.Tally.Count(byVersion[o.Version], 1)
	switch {
	case o.Again:
		w.Tally.Count(results.Reconnects, 1)
	case w.probe != nil:
		w.Tally.Count(results.ProbeDevicesConnected, 1)
	default:
		w.Tally.Count(results.DevicesConnected, 1)
	}
	if o.Unguarded && !o.Again && o.Device == 0 {
		w.Tally.Saw(results.AccessSetOff, results.Sighting{Detail: "its AUTH_ACK says that it enforces no access set"})
	}
	if o.Version < o.Offered {
		w.Tally.Odd(fmt.Sprintf("Connections on which the relay spoke protocol version %d rather than %d", o.Version, o.Offered))
	}
	if o.Version < wire.PresenceVersion && o.Offered >= wire.PresenceVersion && !w.Excuses.PresenceOff {
		w.Tally.Doubt(results.Untested, withoutBeats)
	}
}

func (w *workspace) notConnected(o observe.NotConnected) {
	c, unhindered := cause.Of(o.Err), w.unhindered(o.Device)
	if !errors.Is(o.Err, c) && !unhindered {
		c = cause.Partitioned // every error of an engine wraps a cause, so this one comes from the fault
	}
	w.Tally.Count(c.Counter, 1)
	w.fleet.joining.attempts.Count(c.Counter, 1)
	switch c {
	case cause.OwnLimit:
		w.Tally.Doubt(cause.KindOf(o.Err, results.OwnFailure), fmt.Sprintf("Not the relay's doing: %v.", o.Err))
		return
	case cause.AtCap, cause.Unavailable:
		w.Tally.Count(results.ConnectsRefused, 1)
	default:
		w.Tally.Count(results.ConnectsFailed, 1)
	}
	if looksForCap := w.Layout.Standing() < w.Layout.Size; unhindered && !looksForCap {
		w.Tally.Odd("Attempts to connect that failed with no fault on")
	}
}

// AddressFailed takes an engine's word that n connections have failed at one of a name's several addresses.
func (f *Fleet) AddressFailed(host, address string, c *cause.Cause, n int) {
	f.tally.Count(results.AddressFailures, n)
	for range n {
		f.tally.Odd(fmt.Sprintf("Connections to %s, one of the addresses of %s, that %s", address, host, c.Label))
	}
}

func (w *workspace) disconnected(o observe.Closed) {
	switch reason := w.Excuses.Covers(o); {
	case reason == results.GaveUp:
		w.Tally.Odd("Connections that a device gave up, because the relay refused or garbled an answer that it needed")
	case reason == excuse.None && o.By == observe.ByRelay:
		if w.Role(o.Device) == traffic.Ordinary {
			w.Tally.Count(results.UnexpectedDisconnects, 1)
		} else if w.probe != nil && o.Device == plan.Subject {
			return // Probes stall for like times, which would pass for a timeout.
		}
		w.Tally.Saw(results.OpenUntilHangUp, roughly(o.Open))
		w.Tally.Saw(results.SilentUntilHangUp, roughly(o.Silent))
		if websocket.CloseStatus(o.Err) == websocket.StatusMessageTooBig {
			w.Tally.Saw(results.ClosedAsTooBig, results.Sighting{Detail: "connections were closed with the code 1009"})
		}
	}
}

// roughly is a sighting of that length, to two figures, which keeps a histogram of such lengths small.
func roughly(d time.Duration) results.Sighting {
	unit := time.Millisecond
	for d >= 100*unit {
		unit *= 10
	}
	return results.Sighting{Times: results.Histogram{{d.Round(unit).Microseconds(), 1}}}
}

func (w *workspace) refused(o observe.Refused) {
	declared := w.Excuses.PresenceOff && o.Error.Is(wire.Unsupported)
	if w.probe != nil || declared {
		return
	}
	w.Tally.Count(results.Refusals, 1)
	if !w.unhindered(o.Device) {
		return
	}
	remark := ""
	if w.Expects != nil {
		remark = w.Expects(o)
	}
	if remark == "" {
		remark = "Refusals with " + o.Error.String()
		w.Tally.Refused(results.NewRefusal(o.Error.Class, o.Error.Code, o.Error.Limit()))
	}
	w.Tally.Odd(remark)
}
