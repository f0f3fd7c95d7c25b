package probe

import (
	"fmt"
	"time"

	"wealdsim/sim/internal/check"
	"wealdsim/sim/internal/device"
)

// envelopeBatch is few enough that the bystander keeps up.
const envelopeBatch = 100

// spendBudget has the probe beat until it is refused, and then send envelopes.
func (r *Rig) spendBudget() {
	count, beats := int(r.Event.Envelopes), 0
	outcome := check.SpentBudget{Bytes: smallEnvelope + 100, Flushed: true}
	if count > envelopeBatch {
		// The envelope allowance is per minute of the relay's clock, and a test that straddles two would prove less.
		r.Until(func() bool { return r.Home.Clock.Wall().Second() >= 1 && r.Home.Clock.Wall().Second() < 20 })
	}
	r.startWatch()
	r.exhaustBeats(&beats)
	r.barrier(&outcome.Flushed, r.probe)

	var began time.Time
	var b *device.Barrier
	r.Do(func() { outcome.BeatRefusals, began = len(r.watch.Refusals), r.Home.Clock.Wall() })
	r.Within(time.Minute, func() bool {
		if b != nil && !b.Over() {
			return false
		}
		if len(outcome.Envelopes) == count || len(r.watch.Refusals) > outcome.BeatRefusals || r.watch.Ended() {
			return true
		}
		for range min(envelopeBatch, count-len(outcome.Envelopes)) {
			outcome.Envelopes = append(outcome.Envelopes, r.probe.Write(0, smallEnvelope, r.now()))
		}
		b = device.NewBarrier(r.Devices[:1])
		return false
	})
	r.barrier(&outcome.Flushed, r.probe)
	r.Do(func() {
		outcome.Straddled = count > envelopeBatch && !began.Truncate(time.Minute).Equal(r.Home.Clock.Wall().Truncate(time.Minute))
		r.watch.Tell(r.probe.Record, fmt.Sprintf("has sent %d envelopes", len(outcome.Envelopes)))
		r.watch.JudgeSpentBudget(outcome)
		refusal := check.Refusal{Kind: overBudget, Flushed: outcome.Flushed}
		if len(outcome.Envelopes) > 0 {
			refusal.Envelope = outcome.Envelopes[0]
		}
		r.watch.JudgeRefusal(refusal)
	})
}
