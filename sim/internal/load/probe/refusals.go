package probe

import (
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

const overBudget = "a beat over budget"

// Refusal is what followed a beat that the relay was meant to refuse.
type Refusal struct {
	*Episode
	// Kind says what was wrong with the beat, in words that complete "the connection outlived …".
	Kind string
	// Envelope was sent after the beat. It is nil if the connection did not last that long.
	Envelope *envelopes.Envelope
}

// Untried is a kind of refusal that this run could not provoke, with the reason.
type Untried struct{ Kind, Why string }

// refusals sends each kind of beat that a relay refuses, and an envelope after each.
func (p *Probe) refusals() {
	unknown := p.Keys.Root.Public() // random, and nobody's group
	for _, bad := range []struct {
		kind string
		beat beats.Style
	}{
		{"an oversize beat", beats.Style{Size: wire.MaxBeat + 1}},
		{"a beat into an unknown group", beats.Style{Into: &unknown}},
		{"a beat into another workspace", beats.Style{Into: &p.Foreign}},
	} {
		if bad.beat.Into == &p.Foreign && p.Reused {
			p.Do(func() {
				observe.Emit(p.Stream, Untried{bad.kind, "it needs a second workspace, and with --key the relay has one"})
			})
			continue
		}
		p.startEpisode()
		p.Do(func() {
			p.beat(p.subject, bad.beat)
			p.tell(plan.Subject, "sends "+bad.kind)
		})
		p.outlive(bad.kind)
	}
	p.startEpisode()
	p.exhaustBeats()
	p.outlive(overBudget)
}

// outlive adds the steps that test whether the connection survived a refused beat, by sending an envelope on it and waiting for the ack.
func (p *Probe) outlive(kind string) {
	outcome := Refusal{Kind: kind}
	p.roundTrip(p.subject)
	p.Do(func() {
		if !p.episode.over {
			outcome.Envelope = p.write(p.subject)
		}
	})
	p.roundTrip(p.subject)
	p.await(func() bool { return outcome.Envelope.Acked() })
	p.Do(func() {
		outcome.Episode = p.episode
		if len(p.episode.Refusals) > 0 && p.episode.Refusals[0].Is(wire.Unsupported) {
			outcome.Kind = "a beat while presence is off"
		}
		observe.Emit(p.Stream, outcome)
	})
}
