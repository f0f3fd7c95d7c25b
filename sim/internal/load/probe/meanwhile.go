package probe

import (
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/load/traffic/calls"
	"wealdsim/sim/internal/load/traffic/commits"
	"wealdsim/sim/internal/load/traffic/files"
	"wealdsim/sim/internal/protocol/wire"
)

// action is what happens while a probe's queue is full, as chosen by the `meanwhile` setting. by is the device that acts, and what describes the
// action for a witness. do carries it out, and returns a frame whose delivery shows that the relay has handled it, or nil.
type action struct {
	by   int
	what string
	do   func(*stalled, *device.Device) frame
}

var actions = map[scenarios.Action]action{
	scenarios.ReceiveBeat:      {plan.Writer, "sends a beat", (*stalled).tryBeat},
	scenarios.ReceiveEnvelope:  {plan.Writer, "writes an envelope", (*stalled).tryEnvelope},
	scenarios.ReceiveCommit:    {plan.Writer, "makes a commit", (*stalled).tryCommit},
	scenarios.ReceiveSignal:    {plan.Writer, "sends a signal", (*stalled).trySignal},
	scenarios.ReceiveMedia:     {plan.Writer, "sends a frame of media", (*stalled).tryMedia},
	scenarios.SendBeat:         {plan.Subject, "sends a beat", (*stalled).tryBeat},
	scenarios.SendOversizeBeat: {plan.Subject, "sends a beat of 4,097 bytes", (*stalled).tryOversizeBeat},
	scenarios.SendEnvelope:     {plan.Subject, "writes an envelope", (*stalled).tryEnvelope},
	scenarios.SendCommit:       {plan.Subject, "makes a commit", (*stalled).tryCommit},
	scenarios.SendSignal:       {plan.Subject, "sends a signal", (*stalled).trySignal},
	scenarios.SendMedia:        {plan.Subject, "sends a frame of media", (*stalled).tryMedia},
	scenarios.Subscribe:        {plan.Subject, "sends a SUB", (*stalled).trySubscribe},
	scenarios.Reconcile:        {plan.Subject, "sends a RECON", (*stalled).tryReconcile},
	scenarios.RequestFile:      {plan.Subject, "sends a BLOB", (*stalled).tryRequestFile},
}

// try adds the steps that carry out the stall's action. They wait up to a second for another device to see its effect, since the subject is not reading.
func (s *stalled) try() {
	t := actions[s.Meanwhile]
	var sent frame
	s.Do(func() {
		s.flood.mark()
		s.tell(t.by, t.what)
		sent = t.do(s, s.Devices[t.by])
	})
	s.Within(time.Second, func() bool {
		return (sent != nil && sent.Delivered()) || (s.Envelope != nil && !s.Envelope.Lacks(plan.Bystander))
	})
}

func (s *stalled) tryBeat(d *device.Device) frame { return orNil(s.beat(d, beats.Style{})) }

func (s *stalled) tryOversizeBeat(d *device.Device) frame {
	s.beat(d, beats.Style{Size: wire.MaxBeat + 1})
	return nil
}

func (s *stalled) tryEnvelope(d *device.Device) frame {
	s.Envelope = s.write(d)
	return nil
}

func (s *stalled) tryCommit(d *device.Device) frame {
	s.Commit = commits.Of(s.Workspace).Make(d, commits.Style{}, s.Now())
	return s.Commit
}

// trySignal answers the call once more, which changes nothing. A device that has dropped out sends no signal, since an answer would make it join again.
func (s *stalled) trySignal(d *device.Device) frame {
	if !s.line.legs[d.Index].Joined() {
		return nil
	}
	return orNil(s.line.phones.Signal(s.line.call, d, wire.Answer, 0))
}

func (s *stalled) tryMedia(d *device.Device) frame {
	return orNil(s.line.speak(d, calls.Style{Reckless: true}, s.Now()))
}

func (s *stalled) trySubscribe(d *device.Device) frame {
	s.Ignored = true
	observe.On(s.Stream, func(o observe.Subscribed) { s.Ignored = s.Ignored && o.Device != plan.Subject })
	d.Resubscribe(0)
	return nil
}

func (s *stalled) tryReconcile(d *device.Device) frame {
	s.Ignored = true
	d.Confirm(func(answered bool) { s.Ignored = !answered })
	return nil
}

func (s *stalled) tryRequestFile(d *device.Device) frame {
	if s.Ignored = true; d.Online() {
		files.Of(s.Workspace).Ask(d, func() { s.Ignored = false })
	}
	return nil
}
