package probe

import (
	"fmt"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/chaos"
	"wealdsim/sim/internal/check"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/wire"
)

const (
	// floodShare of a stall is spent flooding. The rest lets the relay finish.
	floodShare = 0.85
	// A probe is tried when this much of the flood has been handled, so that beats are shed on both sides of the trial.
	triedAfter = 0.85
	// A probe that has read nothing for this long has drained.
	drainedAfter = 500 * time.Millisecond
)

// stalled is one stall of a probe.
type stalled struct {
	*Rig
	answered bool
	resume   func()
	// envelope and triedAt are of what was tried meanwhile.
	envelope *check.Envelope
	triedAt  time.Duration
}

// stall floods a probe that reads nothing, or too little, and then lets it drain.
func (r *Rig) stall() {
	s, e := &stalled{Rig: r, answered: true}, r.Event
	var until time.Duration
	r.startWatch()
	r.Do(func() {
		until = r.now() + e.For.D()
		s.stopReading()
	})
	first := r.Sends
	if e.Meanwhile != "" {
		first = int(triedAfter * float64(r.Sends))
	}
	s.flood(0, first)
	if e.Meanwhile != "" {
		s.try()
		s.flood(first, r.Sends)
	}
	r.Until(func() bool { return r.now() >= until }).Do(func() { s.resume() })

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
	record := s.probe.Record
	s.watch.Tell(record, what)
	record.Impair()
	undo := s.Link.Apply(scenarios.Down, shape)
	s.resume = func() {
		s.watch.Tell(record, "reads again")
		record.Heal()
		undo()
	}
}

// flood adds the steps that send part of the flood and wait until the relay has handled it.
func (s *stalled) flood(from, to int) {
	flooders, next := s.Devices[plan.FirstFlooder:], from
	rate := float64(s.Sends) / (floodShare * s.Event.For.D().Seconds())
	s.Do(func() {
		s.Home.Clock.Pace(clock.Load{Start: s.now(), End: clock.Never, Rate: rate}, func(due time.Duration) bool {
			if d := flooders[next%len(flooders)]; s.Event.Among == scenarios.AmongBeats {
				d.Beat(device.Beat{Size: s.SendSize}, due)
			} else {
				d.Write(0, s.SendSize, due)
			}
			next++
			return next < to && !s.Home.Halted
		})
	})
	s.Until(func() bool { return next >= to })
	s.barrier(&s.answered, flooders...)
	s.Do(func() {
		s.watch.Tell(flooders[0].Record, fmt.Sprintf("with the other flooders, has sent %d %s of %s", to, s.Event.Among, scenarios.Size(s.SendSize)))
	})
}

func (s *stalled) try() {
	s.Do(func() {
		s.triedAt = s.now()
		switch s.Event.Meanwhile {
		case scenarios.ReceiveEnvelope:
			s.envelope = s.writer.Write(0, smallEnvelope, s.now())
		case scenarios.SendEnvelope:
			s.envelope = s.probe.Write(0, smallEnvelope, s.now())
		case scenarios.SendOversizeBeat:
			s.probe.Beat(device.Beat{Size: wire.MaxBeat + 1}, s.now())
			s.watch.Tell(s.probe.Record, "sends a beat of 4,097 bytes")
		}
	})
	// The flood goes on once the relay has dealt with it, as far as anyone but the probe can see.
	s.Within(time.Second, func() bool { return s.envelope != nil && !s.envelope.Awaits(s.Devices[plan.Bystander].Record) })
}

// drain adds the steps that wait until the probe has read its backlog. Only then may it ask anything, since an answer needs room.
func (s *stalled) drain(quiet time.Duration) {
	var seen, since time.Duration
	s.Do(func() { since = s.now() })
	s.Within(quiet+patience, func() bool {
		if last := s.probe.Record.LastFrame(); last != seen {
			seen, since = last, s.now()
		}
		return s.now()-since >= quiet
	})
}

// fresh adds the steps that send the drained probe one beat, and see it handled.
func (s *stalled) fresh(beat **check.Beat) {
	s.barrier(&s.answered, s.probe)
	s.Do(func() {
		*beat = s.writer.Beat(device.Beat{}, s.now())
		s.watch.Tell(s.writer.Record, "sends a fresh beat")
	})
}

// settle adds the steps after which the probe and the bystander have all that the writer's frames will bring them.
func (s *stalled) settle() {
	s.barrier(&s.answered, s.writer)
	s.barrier(&s.answered, s.probe, s.Devices[plan.Bystander])
	s.Within(patience, s.probe.Idle)
}

func (s *stalled) afterBeats() {
	var outcome check.BeatStall
	s.drain(drainedAfter)
	s.fresh(&outcome.Beat)
	s.Do(func() { outcome.Envelope = s.writer.Write(0, smallEnvelope, s.now()) })
	s.settle()
	s.Do(func() {
		outcome.Flushed = s.answered
		s.watch.JudgeBeatStall(outcome)
	})
}

func (s *stalled) afterEnvelopes() {
	s.drain(drainedAfter)
	if s.Event.Quiet {
		s.drain(plan.QuietFor)
	}
	// A relay that tells only on the group's next fan-out gets one now.
	s.Do(func() { s.writer.Write(0, smallEnvelope, s.now()) })
	s.settle()
	s.Do(func() { s.watch.JudgeEnvelopeStall() })
}

func (s *stalled) afterTrial() {
	var beat *check.Beat
	s.drain(drainedAfter)
	s.fresh(&beat)
	s.Do(func() {
		if s.Event.Meanwhile == scenarios.SendOversizeBeat && !s.watch.Ended() {
			s.envelope = s.probe.Write(0, smallEnvelope, s.now())
		}
	})
	s.settle()
	s.Do(func() {
		if s.Event.Meanwhile != scenarios.SendOversizeBeat {
			s.watch.JudgeDisplacement(s.envelope, s.answered)
			return
		}
		s.watch.JudgeRefusal(check.Refusal{
			Kind: "an oversize beat from a device with a full queue", SentAt: s.triedAt, Saturated: true, Envelope: s.envelope, Flushed: s.answered,
		})
	})
}
