package probe

import (
	"cmp"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/load/traffic/calls"
	"wealdsim/sim/internal/protocol/wire"
)

// Kind is a kind of frame whose traces a probe looks for.
type Kind struct {
	Of scenarios.Frames
	// One and Many are what a sentence calls them.
	One, Many string
}

// KindOf describes a kind of frame. The empty name is beats.
func KindOf(of scenarios.Frames) Kind {
	return map[scenarios.Frames]Kind{
		scenarios.OfBeats:   {scenarios.OfBeats, "beat", "beats"},
		scenarios.OfSignals: {scenarios.OfSignals, "signal", "signals"},
		scenarios.OfMedia:   {scenarios.OfMedia, "frame of media", "frames of media"},
	}[cmp.Or(of, scenarios.OfBeats)]
}

// frame is one that a probe has sent, of any kind. It is nil if it could not be sent.
type frame interface{ Delivered() bool }

// orNil turns a nil pointer into a nil frame. A plain conversion would give an interface value that does not equal nil.
func orNil[T beats.Beat | calls.Signal | calls.Frame, P interface {
	*T
	frame
}](sent P) frame {
	if sent == nil {
		return nil
	}
	return sent
}

// delivered counts the frames that reached anyone.
func delivered(sent []frame) (n int) {
	for _, f := range sent {
		if f != nil && f.Delivered() {
			n++
		}
	}
	return n
}

// kind is a Kind with the functions by which one probe sends it.
type kind struct {
	Kind
	// send sends one frame of the usual size.
	send func(d *device.Device) frame
	// prepare adds the steps after which that device may send, and finish those that undo them.
	prepare func(sender *device.Device)
	finish  func()
}

func (p *Probe) kindOf(of scenarios.Frames) kind {
	k := kind{Kind: KindOf(of), prepare: func(*device.Device) {}, finish: func() {}}
	phones := calls.Of(p.Workspace)
	switch k.Of {
	case scenarios.OfSignals:
		// Offers and byes take turns, so that the relay opens and closes a call, and never holds more than one.
		call, signal, sender := phones.New(0), wire.HangUp, p.subject
		k.send = func(d *device.Device) frame {
			signal, sender = wire.Offer+wire.HangUp-signal, d
			return orNil(phones.Signal(call, d, signal, 0))
		}
		k.finish = func() { p.Do(func() { phones.Signal(call, sender, wire.HangUp, 0) }) }
	case scenarios.OfMedia:
		l := p.newLine()
		k.prepare = func(sender *device.Device) {
			l.join(sender)
			for _, listener := range []*device.Device{p.subject, p.bystander} {
				if listener != sender {
					l.join(listener)
				}
			}
		}
		k.send = func(d *device.Device) frame {
			return orNil(l.speak(d, calls.Style{Reckless: true}, p.Now()))
		}
		k.finish = l.hangUp
	default:
		k.send = func(d *device.Device) frame { return orNil(p.beat(d, beats.Style{})) }
	}
	return k
}
