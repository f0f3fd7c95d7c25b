package fleet

import (
	"bytes"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/wire"
)

// A frame can come through the relay before the feed has told this shard that it was sent. This file holds it back until then.

const (
	// margin is how far past a frame's arrival the feed must be to show that no fact is coming for it.
	margin = 100 * time.Millisecond
	// lobbySize is the memory that the waiting frames of one shard may take.
	lobbySize = 64 << 20
)

// lobby is the frames of a shard that wait for the feed.
type lobby struct {
	*workspace
	waiting []*door
	bytes   int
}

// door sits between a device and its link. Once one frame waits there, all that follows it waits too, to keep their order.
type door struct {
	device.Link
	device *device.Device
	lobby  *lobby
	queue  []arrival
	listed bool
}

// arrival is a frame, or the end of the connection.
type arrival struct {
	at    time.Duration
	frame []byte
	ended error
}

// Opened implements device.Peer.
func (d *door) Opened() { d.device.Opened() }

// Receive implements device.Peer.
func (d *door) Receive(frame []byte) {
	l := d.lobby
	early := len(d.queue) == 0 && l.early(frame)
	if early && l.fleet.Pull != nil {
		l.fleet.Pull()
	}
	if len(d.queue) == 0 && (!early || l.admits(arrival{at: l.Now(), frame: frame})) {
		d.device.Receive(frame)
	} else {
		d.wait(arrival{at: l.Now(), frame: bytes.Clone(frame)})
	}
}

// Closed implements device.Peer.
func (d *door) Closed(err error) {
	if len(d.queue) == 0 {
		d.device.Closed(err)
	} else {
		d.wait(arrival{at: d.lobby.Now(), ended: err})
	}
}

// Close implements device.Link.
func (d *door) Close(how device.Ending) {
	for len(d.queue) > 0 {
		d.pop()
	}
	d.Link.Close(how)
}

func (d *door) wait(a arrival) {
	l := d.lobby
	if !d.listed {
		d.listed, l.waiting = true, append(l.waiting, d)
	}
	d.queue = append(d.queue, a)
	if l.bytes += len(a.frame); l.bytes > lobbySize {
		l.Tally.Doubt(results.WorkerLost, "The load was stopped early: frames that waited for news from another worker had filled 64 MiB.")
		l.fleet.Delayed(d.queue[0].at, l.Now())
		l.close(false)
		l.fleet.Halt()
	}
}

func (d *door) pop() arrival {
	a := d.queue[0]
	d.queue, d.lobby.bytes = d.queue[1:], d.lobby.bytes-len(a.frame)
	return a
}

// early reports whether a frame may have arrived before the fact that explains it. A downgrade notice always may, since it names no envelope.
func (l *lobby) early(frame []byte) bool {
	if sealed, told := l.Told(frame); sealed {
		return !told
	}
	ack, ok := wire.As[wire.SubAck](frame)
	return ok && ack.Head == 0
}

func (l *lobby) admits(a arrival) bool {
	return !l.early(a.frame) || l.Feed.ThroughFromAfar() > a.at+margin
}

// release hands over what need not wait any longer. Each frame counts as having come when it did.
func (l *lobby) release() {
	if len(l.waiting) == 0 || l.closed {
		return
	}
	now := l.Now()
	l.waiting = slices.DeleteFunc(l.waiting, func(d *door) bool {
		for len(d.queue) > 0 && l.admits(d.queue[0]) {
			a := d.pop()
			if l.Clock.Now = a.at; a.ended != nil {
				d.device.Closed(a.ended)
			} else {
				d.device.Receive(a.frame)
			}
		}
		d.listed = len(d.queue) > 0
		return !d.listed
	})
	l.Clock.Now = now
}
