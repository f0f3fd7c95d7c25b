package probe

import (
	"slices"
	"time"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/calls"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// Each stretch of chat is chatEnvelopes, at chatRate a second.
	chatEnvelopes, chatRate = 60, 20
	// strayFor is how long the others talk on, while those who are not in the call try to be heard.
	strayFor = time.Second
)

// Call is the outcome of a probe-calls: how quickly envelopes reached the subject during a full call. Package calls observes the media itself.
type Call struct {
	*Episode
	// Before and During are how long envelopes took to reach the subject: with no call, and while it was in one.
	Before, During []time.Duration
	// Missing counts the envelopes of the second stretch that never came.
	Missing int
	// Crowded says that the relay let a sixth device into the call.
	Crowded bool
}

// call has five devices talk while the subject is sent envelopes. The bystander subscribes to the group, and never joins.
func (p *Probe) call() {
	var outcome Call
	var took *[]time.Duration
	observe.On(p.Stream, func(o envelopes.Arrived) {
		if o.Reader == plan.Subject && took != nil {
			*took = append(*took, p.Now()-o.Due)
		}
	})
	chat := func(into *[]time.Duration) {
		p.Do(func() { took = into })
		p.sendAtRate(chatEnvelopes, chatRate, func(_ int, due time.Duration) { envelopes.Of(p.Workspace).Write(p.writer, 0, envelopes.Small, due) })
		p.await(func() bool { return len(*into) >= chatEnvelopes })
	}

	l, talking := p.newLine(), true
	people := slices.Concat([]*device.Device{p.subject}, p.Devices[plan.Writer:])
	five, sixth := people[:wire.MaxParticipants], people[wire.MaxParticipants]
	p.startEpisode()
	chat(&outcome.Before)
	for _, d := range five {
		l.join(d)
	}
	l.ask(sixth)
	p.Do(func() { outcome.Crowded = l.legs[sixth.Index].Joined() })
	l.leave(sixth, wire.HangUp)
	p.Do(func() {
		p.tell(plan.Subject, "is in a call of five")
		for _, d := range five {
			l.phones.Talk(l.legs[d.Index], func() bool { return talking })
		}
	})
	chat(&outcome.During)

	// The subject is one of those who leave, since a relay might wrongly go on sending media to a device that still subscribes to the group.
	l.leave(p.subject, wire.HangUp)
	l.leave(five[2], wire.Decline)
	p.Do(func() {
		for _, leg := range []*calls.Leg{l.legs[five[2].Index], l.legs[sixth.Index], l.phones.Intrude(l.call, p.bystander)} {
			if p.episode.Spoiled == "" {
				l.phones.Speak(leg, calls.Style{}, p.Now())
			}
		}
	})
	p.Sleep(strayFor).Do(func() { talking = false })
	p.roundTrip(p.Devices...)
	l.hangUp()
	p.Do(func() {
		outcome.Episode, outcome.Missing = p.episode, max(chatEnvelopes-len(outcome.During), 0)
		observe.Emit(p.Stream, outcome)
	})
}
