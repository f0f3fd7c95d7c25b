package probe

import (
	"slices"
	"time"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/load/traffic/calls"
	"wealdsim/sim/internal/protocol/wire"
)

// Episode is what one connection of a probe's subject saw while a script tried something. Most outcomes that a probe emits hold one.
type Episode struct {
	Began time.Duration
	// Notices and Refusals are what the connection received, and Repeats counts the beats, signals and media that it got for a second time.
	Notices, Repeats int
	Refusals         []wire.Error
	// Cut says that the relay ended the connection, at CutAt.
	Cut   bool
	CutAt time.Duration
	// Unanswered says that the relay left one of the script's questions without an answer.
	Unanswered bool
	// RelayFault says that the run broke the relay meanwhile. Spoiled is any other reason why the episode can prove nothing.
	RelayFault bool
	Spoiled    string
	// Story is what happened, for a witness.
	Story []traffic.Step

	over bool // the connection has ended, so later frames are not part of the episode
}

// follow subscribes to what happens to the subject's connection, and records that in the episode that is under way.
func (p *Probe) follow() {
	current := func(device int) bool { return device == plan.Subject && p.episode != nil && !p.episode.over }
	observe.On(p.Stream, func(o observe.Notice) {
		if !current(o.Device) {
			return
		}
		p.episode.Notices++
		if p.episode.Notices == 1 {
			p.tell(plan.Subject, "downgrade notice")
		}
	})
	observe.On(p.Stream, func(o beats.Arrived) {
		if o.Again && current(o.Reader) {
			p.episode.Repeats++
		}
	})
	observe.On(p.Stream, func(o calls.Repeated) {
		if current(o.Device) {
			p.episode.Repeats++
		}
	})
	observe.On(p.Stream, func(o observe.Refused) {
		if current(o.Device) {
			p.refused(o.Error)
		}
	})
	observe.On(p.Stream, func(o observe.Closed) {
		if current(o.Device) {
			p.closed(o.By)
		}
	})
	observe.On(p.Stream, func(o observe.FaultBegan) {
		if o.OfRelay && p.episode != nil {
			p.episode.RelayFault = true
		}
	})
}

func (p *Probe) refused(e wire.Error) {
	t := p.episode
	if n := len(t.Refusals); n == 0 || !t.Refusals[n-1].Is(e) {
		p.tell(plan.Subject, "ERROR "+e.String())
	}
	t.Refusals = append(t.Refusals, e)
	if e.Class == wire.ClassRetry {
		t.Spoiled = "the relay asked for a retry meanwhile"
	}
}

func (p *Probe) closed(by observe.Closer) {
	t := p.episode
	if by == observe.ByRelay {
		t.Cut, t.CutAt = true, p.Now()
		p.tell(plan.Subject, "the relay closes the connection")
	} else {
		t.Spoiled = "the probe itself had to reconnect"
	}
	t.over = true
}

// tell adds to the story that a witness will show.
func (p *Probe) tell(device int, what string) {
	if !p.episode.over {
		p.episode.Story = append(p.episode.Story, traffic.Step{At: p.Now(), Device: device, What: what})
	}
}

// healthy reports whether all of the probe's devices are over their faults. After a restart they come back one by one,
// and a bystander that is still away would miss what the subject sends.
func (p *Probe) healthy() bool {
	return !slices.ContainsFunc(p.Standing(), func(d *device.Device) bool { return !p.Excuses.Healthy(d.Index, p.Now()) })
}

// startEpisode adds the steps that wait until the subject is idle and no device is under a fault, and then begin a new episode.
func (p *Probe) startEpisode() {
	p.Within(patience, func() bool { return p.Idle(p.subject) && p.healthy() })
	p.Do(func() {
		p.episode = &Episode{Began: p.Now()}
		if !p.subject.Online() || !p.healthy() {
			p.episode.over, p.episode.Spoiled = true, "the probe was not connected and healthy at the start"
		}
	})
	// A relay drops a connection that has been silent for too long, and a subject that does not read cannot answer its ping.
	p.roundTrip(p.subject)
}
