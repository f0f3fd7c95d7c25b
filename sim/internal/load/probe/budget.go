package probe

import (
	"fmt"
	"time"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/envelopes"
)

// envelopeBatch is how many envelopes are sent between round trips. It is small enough that the bystander keeps up.
const envelopeBatch = 100

const overBudget = "a beat over budget"

// Refusal is what followed a beat that the relay was meant to refuse.
type Refusal struct {
	*Episode
	// Kind says what was wrong with the beat, in words that complete "the connection outlived …".
	Kind string
	// Envelope was sent after the beat. It is nil if the connection did not last that long.
	Envelope *envelopes.Envelope
}

// SpentBudget is what happened when the subject sent envelopes after its beats had been refused for budget.
type SpentBudget struct {
	*Episode
	// BeatRefusals is how many of the episode's refusals came before the first envelope was sent, and so were for beats.
	BeatRefusals int
	Envelopes    []*envelopes.Envelope
	// Bytes is an upper bound on the size of one of them.
	Bytes int
	// Straddled says that the envelopes were meant to fall within one minute of the clock, but ran into the next.
	Straddled bool
}

// spendBudget has the subject beat until it is refused, and then send envelopes.
func (p *Probe) spendBudget() {
	count, outcome := int(p.Event.Envelopes), SpentBudget{Bytes: envelopes.Small + 100}
	if count > envelopeBatch {
		// The allowance for envelopes is for each minute of the relay's clock. Starting early in a minute keeps them all within one allowance.
		p.Until(func() bool { return p.Clock.Wall().Second() >= 1 && p.Clock.Wall().Second() < 20 })
	}
	p.startEpisode()
	p.exhaustBeats()
	p.roundTrip(p.subject)

	var began time.Time
	p.Do(func() {
		outcome.Episode, outcome.BeatRefusals, began = p.episode, len(p.episode.Refusals), p.Clock.Wall()
	})
	p.inBatches(func() bool { return len(outcome.Envelopes) == count || len(p.episode.Refusals) > outcome.BeatRefusals }, func() {
		for range min(envelopeBatch, count-len(outcome.Envelopes)) {
			outcome.Envelopes = append(outcome.Envelopes, p.write(p.subject))
		}
	})
	p.roundTrip(p.subject)
	p.Do(func() {
		outcome.Straddled = count > envelopeBatch && !began.Truncate(time.Minute).Equal(p.Clock.Wall().Truncate(time.Minute))
	})
	p.await(func() bool {
		n := len(outcome.Envelopes)
		return n == 0 || outcome.Envelopes[n-1].Acked() || len(p.episode.Refusals) > outcome.BeatRefusals
	})
	p.Do(func() {
		p.tell(plan.Subject, fmt.Sprintf("has sent %d envelopes", len(outcome.Envelopes)))
		observe.Emit(p.Stream, outcome)
		refusal := Refusal{Episode: p.episode, Kind: overBudget}
		if len(outcome.Envelopes) > 0 {
			refusal.Envelope = outcome.Envelopes[0]
		}
		observe.Emit(p.Stream, refusal)
	})
}
