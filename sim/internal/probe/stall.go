package probe

import (
	"fmt"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/chaos"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/traffic/beats"
	"wealdsim/sim/internal/traffic/envelopes"
	"wealdsim/sim/internal/wire"
)

const (
	// floodShare of a stall is spent flooding. The rest lets the relay finish.
	floodShare = 0.85
	// The subject is tried when this much of the flood has been handled, so that beats are shed on both sides of the trial.
	triedAfter = 0.85
	// smallShare of a flood of envelopes, at its end, has only smallSize bytes in each.
	smallShare, smallSize = 0.3, 1024
	// A subject that has read nothing for this long has drained.
	drainedAfter = 500 * time.Millisecond
)

// BeatStall is how the subject came out of a stall among beats alone.
type BeatStall struct {
	*Trial
	// Shed counts the beats that the bystander got and the subject did not.
	Shed int
	// Beat and Envelope were sent to it once it had drained. Beat is nil if it could not be sent.
	Beat     *beats.Beat
	Envelope *envelopes.Envelope
}

// EnvelopeStall is how it came out of a stall among envelopes.
type EnvelopeStall struct{ *Trial }

// Displacement is how one envelope fared that went to or from a subject which had stalled among beats.
type Displacement struct {
	*Trial
	Envelope *envelopes.Envelope
	// Unfilled says that the subject was not shown to have missed beats both before and after it.
	Unfilled bool
}

// stalled is one stall of the subject.
type stalled struct {
	*Probe
	resume func()
	beats  []*beats.Beat // of the flood
	// envelope is the newest that matters, and triedAfter how many beats had been sent when something was tried meanwhile.
	envelope   *envelopes.Envelope
	triedAfter int
}

// stall floods a subject that reads nothing, or too little, and then lets it drain.
func (p *Probe) stall() {
	s, e := &stalled{Probe: p}, p.Event
	var until time.Duration
	p.startTrial()
	p.Do(func() {
		until = p.Now() + e.For.D()
		s.stopReading()
	})
	first := p.Sends
	if e.Meanwhile != "" {
		first = int(triedAfter * float64(p.Sends))
	}
	s.flood(0, first)
	if e.Meanwhile != "" {
		s.try()
		s.flood(first, p.Sends)
	}
	p.Until(func() bool { return p.Now() >= until }).Do(func() { s.resume() })
	s.drain(drainedAfter)

	switch {
	case e.Among == scenarios.AmongEnvelopes:
		s.afterEnvelopes()
	case e.Meanwhile == "":
		s.afterBeats()
	default:
		s.afterTrial()
	}
}

func (s *stalled) stopReading() {
	shape, what := chaos.Shape{Stalls: 1}, "stops reading"
	if b := s.Event.Bandwidth; b > 0 {
		shape, what = chaos.Throttled(b), "slows to "+b.String()
	}
	s.tell(plan.Subject, what)
	observe.Emit(s.Stream, observe.FaultBegan{Device: plan.Subject})
	undo := s.Link.Apply(scenarios.Down, shape)
	s.resume = func() {
		s.tell(plan.Subject, "reads again")
		observe.Emit(s.Stream, observe.FaultEnded{Device: plan.Subject})
		undo()
	}
}

// flood adds the steps that send part of the flood, and wait until the bystander shows that the relay has fanned it out.
func (s *stalled) flood(from, to int) {
	flooders, next := s.Devices[plan.FirstFlooder:], from
	rate := float64(s.Sends) / (floodShare * s.Event.For.D().Seconds())
	var last interface{ Lacks(reader int) bool }
	s.Do(func() {
		s.Clock.Pace(clock.Load{Start: s.Now(), End: clock.Never, Rate: rate}, func(due time.Duration) bool {
			d := flooders[next%len(flooders)]
			if s.Event.Among == scenarios.AmongEnvelopes {
				last = envelopes.Of(s.Workspace).Write(d, 0, s.envelopeSize(next), due)
			} else if b := beats.Of(s.Workspace).Send(d, beats.Style{Size: s.SendSize, Reckless: true}, due); b != nil {
				last, s.beats = b, append(s.beats, b)
			}
			next++
			return next < to && !s.Halted
		})
	})
	s.Until(func() bool { return next >= to })
	s.roundTrip(flooders...)
	s.await(func() bool { return last == nil || s.Excuses.PresenceOff || !last.Lacks(plan.Bystander) })
	s.Do(func() {
		what := fmt.Sprintf("has sent %d %s of %s", to, s.Event.Among, scenarios.Size(s.SendSize))
		if s.Event.Among == scenarios.AmongEnvelopes {
			what += " on average"
		}
		s.tell(plan.FirstFlooder, "with the other flooders, "+what)
	})
}

// envelopeSize spreads the flood's volume unevenly over its envelopes. The buffers before a reader hold bytes, and a proxy doubles
// them, while the relay's queue also counts frames. So large envelopes come first, to fill the buffers, and small ones then fill the queue.
func (s *stalled) envelopeSize(nth int) int {
	small := int(smallShare * float64(s.Sends))
	if large := s.Sends - small; nth < large {
		return (s.Sends*s.SendSize - small*smallSize) / large
	}
	return smallSize
}

func (s *stalled) try() {
	s.Do(func() {
		s.triedAfter = len(s.beats)
		switch s.Event.Meanwhile {
		case scenarios.ReceiveEnvelope:
			s.envelope = s.write(s.writer)
		case scenarios.SendEnvelope:
			s.envelope = s.write(s.subject)
		case scenarios.SendOversizeBeat:
			s.beat(s.subject, beats.Style{Size: wire.MaxBeat + 1})
			s.tell(plan.Subject, "sends a beat of 4,097 bytes")
		}
	})
	// The flood goes on once the relay has dealt with it, as far as anyone but the subject can see.
	s.Within(time.Second, func() bool { return s.envelope != nil && !s.envelope.Lacks(plan.Bystander) })
}

// shed counts the beats that others got and the subject did not.
func shed(sent []*beats.Beat) (n int) {
	for _, b := range sent {
		if b.Delivered() && b.Lacks(plan.Subject) {
			n++
		}
	}
	return n
}

// drain adds the steps that wait until the subject has read its backlog. Only then may it ask anything, since an answer needs room.
func (s *stalled) drain(quiet time.Duration) {
	var since time.Duration
	s.Do(func() { since = s.Now() })
	s.Within(quiet+patience, func() bool { return s.Now()-max(since, s.subject.LastFrame()) >= quiet })
}

// fresh adds the steps that send the drained subject one beat.
func (s *stalled) fresh(beat **beats.Beat) {
	s.roundTrip(s.subject)
	s.Do(func() {
		*beat = s.beat(s.writer, beats.Style{})
		s.tell(plan.Writer, "sends a fresh beat")
	})
}

// settle adds the steps after which the subject has all that the newest beat and envelope will bring it.
func (s *stalled) settle(beat **beats.Beat) {
	s.roundTrip(s.writer)
	s.roundTrip(s.subject, s.bystander)
	s.await(func() bool {
		b, e := *beat, s.envelope
		return (b == nil || s.Excuses.PresenceOff || !b.Lacks(plan.Subject)) && (e == nil || (e.Acked() && !e.Lacks(plan.Subject)))
	})
	s.Within(patience, func() bool { return s.Idle(s.subject) })
}

func (s *stalled) afterBeats() {
	var beat *beats.Beat
	s.fresh(&beat)
	s.Do(func() { s.envelope = s.write(s.writer) })
	s.settle(&beat)
	s.Do(func() { observe.Emit(s.Stream, BeatStall{s.trial, shed(s.beats), beat, s.envelope}) })
}

func (s *stalled) afterEnvelopes() {
	if s.Event.Quiet {
		s.drain(plan.QuietFor)
	}
	// A relay that tells only on the group's next fan-out gets one now.
	s.Do(func() { s.envelope = s.write(s.writer) })
	s.settle(new(*beats.Beat))
	s.Do(func() { observe.Emit(s.Stream, EnvelopeStall{s.trial}) })
}

func (s *stalled) afterTrial() {
	var beat *beats.Beat
	oversize := s.Event.Meanwhile == scenarios.SendOversizeBeat
	s.fresh(&beat)
	s.Do(func() {
		if oversize && !s.trial.over {
			s.envelope = s.write(s.subject)
		}
	})
	s.settle(&beat)
	s.Do(func() {
		unfilled := shed(s.beats[:s.triedAfter]) == 0 || shed(s.beats[s.triedAfter:]) == 0
		if oversize {
			observe.Emit(s.Stream, Refusal{s.trial, "an oversize beat from a device with a full queue", unfilled, s.envelope})
		} else {
			observe.Emit(s.Stream, Displacement{s.trial, s.envelope, unfilled})
		}
	})
}
