package probe

import (
	"slices"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/chaos"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/load/traffic/commits"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// triedAfter is the share of the flood that is sent before the action. The rest follows it, so that frames are shed both before and after.
	triedAfter = 0.85
	// A subject that has read nothing for this long may have drained.
	drainedAfter = 400 * time.Millisecond
	// atOnce is how many devices connect together. A relay turns away an address that has many connections in the handshake.
	atOnce = 12
)

// Cell is how the subject came out of one stall: a cell in the table of what fills a queue against what happens meanwhile.
type Cell struct {
	*Episode
	Among     scenarios.Flood
	Meanwhile scenarios.Action
	// Shed counts the beats or media that the bystander got and the subject did not.
	Shed int
	// Unfilled says that nothing shows the queue to have been full. If the stall had an action, the queue had to be full at that moment.
	Unfilled bool

	// Envelope or Commit is what went to or from the subject meanwhile. After an oversize beat, Envelope is the subject's next.
	Envelope *envelopes.Envelope
	Commit   *commits.Commit
	// CommitFate is what became of that commit on the subject's connection.
	CommitFate Fate
	// Ignored says that a SUB, a RECON or a BLOB which the subject made meanwhile had no answer.
	Ignored bool

	// FreshBeat and FreshEnvelope were sent to it once it had drained. There is no beat after a flood of envelopes, or with presence off.
	FreshBeat     *beats.Beat
	FreshEnvelope *envelopes.Envelope
}

// Stalling says that the subject begins that stall.
type Stalling struct{ scenarios.Event }

// Fate says whether a commit reached a connection, and how.
type Fate uint8

// The fates.
const (
	Never    Fate = iota
	Live          // by fan-out, or as the answer to its author
	Replayed      // only when the subject had subscribed again
)

// stalled is one stall of the subject.
type stalled struct {
	*Probe
	stall plan.Stall
	Cell
	line   *line // nil if the stall needs no call
	resume func()

	flood flood
	// asked says that the subject sent a SUB after the commit was numbered, and resubscribed that the relay has answered that SUB.
	asked, resubscribed bool
}

// stallInTurn takes the subject through each of the probe's stalls. None begins before its time.
func (p *Probe) stallInTurn(start time.Duration) {
	p.followStalls()
	for i, stall := range p.Stalls {
		if i > 0 {
			p.renew(stall)
		}
		p.Until(func() bool { return p.Now() >= start+stall.At.D() })
		s := &stalled{Probe: p, stall: stall, Cell: Cell{Among: stall.Among, Meanwhile: stall.Meanwhile}}
		s.script()
	}
}

// renew adds the steps that reconnect the subject and the writer between stalls. Before a flood of beats or media
// it reconnects the flooders too, since those budgets start afresh with each connection.
func (p *Probe) renew(next plan.Stall) {
	devices := []*device.Device{p.subject, p.writer}
	if next.Among != scenarios.AmongEnvelopes {
		devices = append(devices, p.Devices[plan.FirstFlooder:]...)
	}
	for some := range slices.Chunk(devices, atOnce) {
		p.Do(func() {
			p.episode.over = true
			for _, d := range some {
				rejoin(d, device.Hangup)
			}
		})
		p.Within(patience, func() bool { return !slices.ContainsFunc(some, func(d *device.Device) bool { return !d.CaughtUp() }) })
	}
}

// followStalls subscribes to how frames reach the subject, and records that in the stall that is under way.
func (p *Probe) followStalls() {
	present := func(device int) bool { return device == plan.Subject && p.stalled != nil && !p.episode.over }
	observe.On(p.Stream, func(o envelopes.Arrived) {
		if present(o.Reader) && !o.Fetched && o.Envelope == p.stalled.flood.marker {
			p.stalled.flood.markerCame = true
		}
	})
	observe.On(p.Stream, func(o observe.Subscribing) {
		if present(o.Device) {
			s := p.stalled
			s.asked = s.Commit != nil && s.Commit.Numbered
		}
	})
	observe.On(p.Stream, func(o observe.Subscribed) {
		if present(o.Device) {
			p.stalled.resubscribed = p.stalled.asked
		}
	})
	observe.On(p.Stream, func(o commits.Arrived) {
		if s := p.stalled; present(o.Reader) && s.Commit != nil && s.Commit.Numbered && o.Seq == s.Commit.Seq {
			s.CommitFate = Live
			if s.resubscribed {
				s.CommitFate = Replayed
			}
		}
	})
}

// script floods a subject that reads nothing, or too little, carries out the action if there is one, and then lets the subject drain.
func (s *stalled) script() {
	var until time.Duration
	s.startEpisode()
	if s.stall.UsesCalls() {
		s.line = s.newLine()
		for _, d := range s.Devices[:plan.FirstFlooder] {
			s.line.join(d)
		}
	}
	s.Do(func() {
		until, s.stalled, s.Episode = s.Now()+s.stall.For.D(), s, s.episode
		observe.Emit(s.Stream, Stalling{s.stall.Event})
		s.stopReading()
	})
	if s.Meanwhile == "" {
		s.pour(0, s.stall.Sends)
	} else {
		first := int(triedAfter * float64(s.stall.Sends))
		s.pour(0, first)
		s.try()
		s.pour(first, s.stall.Sends)
	}
	s.Until(func() bool { return s.Now() >= until }).Do(func() { s.resume() })
	recovered := func() { observe.Emit(s.Stream, observe.FaultEnded{Device: plan.Subject}) }
	if s.stall.Quiet {
		s.Do(recovered)
		s.keepQuiet(s.Meanwhile == scenarios.ReceiveBeat, func() bool { return s.episode.over || s.episode.Notices > 0 })
	} else {
		s.drain()
		s.Do(recovered)
		s.awaitNotice()
	}
	s.sendFresh()
	s.settle()
	s.Do(func() {
		s.Shed, s.Unfilled = s.flood.outcome(s.Cell)
		observe.Emit(s.Stream, s.Cell)
		s.flood = flood{}
	})
	if s.line != nil {
		s.line.hangUp()
	}
}

func (s *stalled) stopReading() {
	shape, what := chaos.Shape{Stalls: 1}, "stops reading"
	if b := s.stall.Bandwidth; b > 0 {
		shape, what = chaos.Throttled(b), "slows to "+b.String()
	}
	s.tell(plan.Subject, what)
	observe.Emit(s.Stream, observe.FaultBegan{Device: plan.Subject})
	undo := s.Links[plan.Subject].Apply(scenarios.Down, shape)
	s.resume = func() {
		s.tell(plan.Subject, "reads again")
		undo()
	}
}

// drain adds the steps that wait until the subject has read its backlog. Only then may it ask anything, since an answer needs room.
// A short silence does not show that: TCP may have backed off for as long as the stall lasted. A new beat that gets through does.
func (s *stalled) drain() {
	var since, markedAt time.Duration
	var markers []*beats.Beat
	longest := min(s.stall.For.D()+drainedAfter, patience)
	s.Do(func() { since = s.Now() })
	s.Within(2*patience, func() bool {
		silent := s.Now() - max(since, s.subject.LastFrame())
		if silent >= drainedAfter && s.Now()-markedAt >= drainedAfter && !s.Excuses.PresenceOff {
			markers, markedAt = append(markers, s.beat(s.writer, beats.Style{})), s.Now()
		}
		came := func(b *beats.Beat) bool { return b != nil && b.Delivered() && !b.Lacks(plan.Subject) }
		return s.episode.over || silent >= longest || slices.ContainsFunc(markers, came)
	})
}

// awaitNotice waits for the downgrade notice of a subject that has drained without getting its envelope. Only beats are sent meanwhile, since another
// envelope would prompt the notice. A beat that arrives before the notice proves nothing, as a relay may queue beats separately.
func (s *stalled) awaitNotice() {
	if s.Meanwhile == scenarios.ReceiveEnvelope && s.Among != scenarios.AmongEnvelopes {
		s.keepQuiet(true, func() bool { return s.episode.over || s.episode.Notices > 0 || !s.Envelope.Lacks(plan.Subject) })
	}
}

// keepQuiet adds the steps in which no envelope is written, until a notice would be overdue or done says so. If beating is set, the writer beats every
// few seconds, as it would in a real group. A delay of the generator's starts the wait afresh, since the subject may not have been reading during it.
func (s *stalled) keepQuiet(beating bool, done func() bool) {
	var since, beatAt time.Duration
	over := func() bool {
		if !beating {
			since = max(since, s.subject.LastFrame())
		}
		return done() || s.Now()-max(since, s.Excuses.Drained(plan.Subject)) >= plan.QuietFor
	}
	s.Do(func() { since, beatAt = s.Now(), s.Now() })
	s.Within(3*plan.QuietFor, func() bool {
		if over() {
			return true
		}
		if beating && s.Now() >= beatAt {
			s.beat(s.writer, beats.Style{})
			beatAt += 5 * time.Second
		}
		return false
	})
	s.Do(func() {
		if !over() {
			s.episode.Spoiled = "the probe was never left in peace for as long as a notice may take"
		}
	})
}

// sendFresh adds the steps that show whether the drained subject is still served. The envelope
// also prompts a relay that sends its notice only at the next fan-out.
func (s *stalled) sendFresh() {
	s.roundTrip(s.subject)
	s.Do(func() {
		if s.Among != scenarios.AmongEnvelopes && !s.Excuses.PresenceOff {
			s.FreshBeat = s.beat(s.writer, beats.Style{})
			s.tell(plan.Writer, "sends a fresh beat")
		}
		size := envelopes.Small
		if s.Event.Do == scenarios.StallProbe && s.Among == scenarios.AmongMedia {
			size = wire.MaxCiphertext // Little of the queue's bytes was ever in use, so this fits only if what was shed has kept none.
		}
		s.FreshEnvelope = envelopes.Of(s.Workspace).Write(s.writer, 0, size, s.Now())
		if s.Meanwhile == scenarios.SendOversizeBeat && !s.episode.over {
			s.Envelope = s.write(s.subject)
		}
	})
}

// settle adds the steps that wait until the subject has received all that it is going to.
func (s *stalled) settle() {
	s.roundTrip(s.writer)
	s.roundTrip(s.subject, s.bystander)
	s.await(func() bool {
		has := func(e *envelopes.Envelope) bool { return e == nil || (e.Acked() && !e.Lacks(plan.Subject)) }
		beat, commit := s.FreshBeat == nil || !s.FreshBeat.Lacks(plan.Subject), s.Commit == nil || s.CommitFate != Never
		return beat && commit && has(s.Envelope) && has(s.FreshEnvelope) && !s.Ignored
	})
	s.Within(patience, func() bool { return s.Idle(s.subject) })
}
