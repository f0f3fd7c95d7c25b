package probe

import (
	"maps"
	"slices"
	"time"

	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic/calls"
	"wealdsim/sim/internal/protocol/wire"
)

// line is one call among a probe's devices.
type line struct {
	*Probe
	phones *calls.Module
	call   *calls.Call
	legs   map[int]*calls.Leg // the newest of each device
}

func (p *Probe) newLine() *line {
	phones := calls.Of(p.Workspace)
	return &line{p, phones, phones.New(0), map[int]*calls.Leg{}}
}

// ask adds the steps in which a device asks to join the call, and waits until it is let in or refused.
func (l *line) ask(d *device.Device) {
	l.Do(func() { l.legs[d.Index] = l.phones.Join(l.call, d, nil) })
	l.Within(patience, func() bool { return l.legs[d.Index].Decided() })
}

// join adds the steps in which a device joins the call. The script depends on that, so the episode is marked as spoiled if the device does not get in.
func (l *line) join(d *device.Device) {
	l.ask(d)
	l.Do(func() {
		switch leg := l.legs[d.Index]; {
		case leg.Joined() || l.episode.Spoiled != "":
		case leg.Refusal.Is(wire.Unsupported) || (d.Online() && d.Version() < wire.CallVersion):
			l.episode.Spoiled = "the relay carries no calls; if that is meant, say `relay: {calls: off}`, or set WEALD_RELAY_CALLS=off"
		case leg.Refusal.Class != "":
			l.episode.Spoiled = "the relay refused the probe's call with " + leg.Refusal.String()
		default:
			l.episode.Spoiled = "the probe's call could not be made"
		}
	})
}

// speak sends a frame of media. It returns nil if the device is not in the call.
func (l *line) speak(d *device.Device, s calls.Style, due time.Duration) *calls.Frame {
	if leg := l.legs[d.Index]; leg != nil && leg.Joined() {
		return l.phones.Speak(leg, s, due)
	}
	return nil
}

// leave adds the steps in which a device leaves the call with that signal.
func (l *line) leave(d *device.Device, signal wire.Signal) {
	l.Do(func() { l.phones.Leave(l.legs[d.Index], signal) })
	l.Within(patience, func() bool { return l.legs[d.Index].LeftAt <= l.Now() })
}

// hangUp adds the steps in which everyone leaves.
func (l *line) hangUp() {
	l.Do(func() {
		for _, d := range slices.Sorted(maps.Keys(l.legs)) {
			l.phones.Leave(l.legs[d], wire.HangUp)
		}
	})
	l.Within(patience, func() bool { return l.staying() == 0 })
}

// staying counts the devices that the relay may still have in the call.
func (l *line) staying() (n int) {
	for _, leg := range l.legs {
		if leg.LeftAt > l.Now() {
			n++
		}
	}
	return n
}
