package probe

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/load/traffic/calls"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// floodShare of a stall is spent flooding. The rest lets the relay finish.
	floodShare = 0.85
	// smallShare of a flood of envelopes, at its end, has only smallSize bytes in each.
	smallShare, smallSize = 0.3, 1024
)

// sheddable is a beat or a frame of media.
type sheddable interface {
	frame
	Lacks(device int) bool
}

// flood is what has been sent to fill the subject's queue.
type flood struct {
	frames []sheddable
	newest *envelopes.Envelope
	// before is how many frames were sent before the stall's action, and marker is the last envelope that was.
	before int
	marker *envelopes.Envelope
	// markerCame says that fan-out brought the marker, so that the queue still had room for it.
	markerCame bool
}

func (f *flood) mark() { f.before, f.marker = len(f.frames), f.newest }

// seen reports whether the bystander has received the last frame of the flood that the relay did not refuse.
func (f *flood) seen() bool {
	for _, frame := range slices.Backward(f.frames) {
		if b, isBeat := frame.(*beats.Beat); !isBeat || !b.Refused() {
			return !frame.Lacks(plan.Bystander)
		}
	}
	return f.newest == nil || !f.newest.Lacks(plan.Bystander)
}

// outcome counts the frames that were shed. unfilled says that nothing shows the subject's queue to have been full when it mattered.
func (f *flood) outcome(c Cell) (n int, unfilled bool) {
	before, after := shed(f.frames[:f.before]), shed(f.frames[f.before:])
	if c.Among == scenarios.AmongEnvelopes {
		return 0, f.markerCame || (c.Notices == 0 && !c.Cut && !f.newest.Lacks(plan.Subject))
	}
	return before + after, after == 0 || (before == 0 && c.Meanwhile != "")
}

// shed counts the frames that others got and the subject did not.
func shed(sent []sheddable) (n int) {
	for _, f := range sent {
		if f.Delivered() && f.Lacks(plan.Subject) {
			n++
		}
	}
	return n
}

// pour adds the steps that send part of the flood, and wait until the bystander shows that the relay has fanned it out.
func (s *stalled) pour(from, to int) {
	flooders := s.Devices[plan.FirstFlooder:s.Layout.Standing()]
	switch s.Among {
	case scenarios.AmongBeats:
		s.paced(from, to, func(nth int, due time.Duration) {
			style := beats.Style{Size: s.stall.SendSize, Reckless: true}
			if b := beats.Of(s.Workspace).Send(inTeams(flooders, nth, s.stall.Sends), style, due); b != nil {
				s.flood.frames = append(s.flood.frames, b)
			}
		})
	case scenarios.AmongEnvelopes:
		s.paced(from, to, func(nth int, due time.Duration) {
			s.flood.newest = envelopes.Of(s.Workspace).Write(flooders[nth%len(flooders)], 0, s.envelopeSize(nth), due)
		})
	default:
		for next := from; next < to; {
			turn := next / plan.MediaAFlooder
			end := min(to, (turn+1)*plan.MediaAFlooder)
			s.shout(flooders[turn], next, end)
			next = end
		}
	}
	s.roundTrip(flooders...)
	s.await(func() bool {
		return s.episode.Spoiled != "" || (s.Excuses.PresenceOff && s.Among == scenarios.AmongBeats) || s.flood.seen()
	})
	s.Do(func() {
		what := fmt.Sprintf("has sent %d %s of %s", to, s.Among, scenarios.Size(s.stall.SendSize))
		switch s.Among {
		case scenarios.AmongEnvelopes:
			what += " on average"
		case scenarios.AmongMedia:
			what = fmt.Sprintf("has sent %d frames of media, of %d bytes", to, s.stall.SendSize)
		}
		s.tell(plan.FirstFlooder, "with the other flooders, "+what)
	})
}

// inTeams picks the sender of the nth beat of a flood. The flooders send in teams of eight, one team after another, so
// that the last beats come from senders with unspent budgets, even if the relay limits bursts.
func inTeams(flooders []*device.Device, nth, of int) *device.Device {
	const team = 8
	each := (of + len(flooders) - 1) / len(flooders)
	first := nth / (team * each) * team
	return flooders[first+(nth-first*each)%min(team, len(flooders)-first)]
}

// paced adds the steps that call send for part of the flood, at the flood's rate.
func (s *stalled) paced(from, to int, send func(nth int, due time.Duration)) {
	rate := float64(s.stall.Sends) / (floodShare * s.stall.For.D().Seconds())
	s.sendAtRate(to-from, rate, func(i int, due time.Duration) { send(from+i, due) })
}

// shout adds the steps in which one flooder joins the call, sends its share of the media and leaves. The
// flooders take turns because a call holds few devices, and each may send only so much.
func (s *stalled) shout(d *device.Device, from, to int) {
	s.line.join(d)
	s.paced(from, to, func(nth int, due time.Duration) {
		if f := s.line.speak(d, calls.Style{Size: s.stall.SendSize, Stream: nth % wire.MaxStreams, Reckless: true}, due); f != nil {
			s.flood.frames = append(s.flood.frames, f)
		}
	})
	s.Do(func() { s.line.phones.Leave(s.line.legs[d.Index], wire.HangUp) })
	// The call has room for one more, so the next may join while this one is still leaving, but no longer than that.
	s.Within(patience, func() bool { return s.line.staying() < wire.MaxParticipants })
}

// envelopeSize spreads the flood's volume unevenly over its envelopes. The buffers before a reader hold bytes, and a proxy doubles
// them, while the relay's queue also counts frames. So large envelopes come first, to fill the buffers, and small ones then fill the queue.
func (s *stalled) envelopeSize(nth int) int {
	small := int(smallShare * float64(s.stall.Sends))
	if large := s.stall.Sends - small; nth < large {
		return (s.stall.Sends*s.stall.SendSize - small*smallSize) / large
	}
	return smallSize
}
