package check

import (
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/wire"
)

const seenEnvelopes = "envelopes"

var presenceNeverStarves = rule{
	says: "A spent beat budget leaves the envelope allowance whole. In a beat burst, ack and delivery p99 stay within twice the calm figure plus 50 ms, and under 1 s.",
	weigh: func(e results.Evidence, m results.Measurements) (results.Verdict, string) {
		lag := m.Histograms[results.Lag.In(results.Burst)]
		ack, ackFigures := withinBound(m, results.Ack, results.Burst, lag)
		delivery, deliveryFigures := withinBound(m, results.Delivery, results.Burst, lag)
		budget, budgetFigures := exercised(e.Seen[seenEnvelopes],
			words.Count(e.Seen[seenEnvelopes])+" envelopes passed on a spent beat budget", "no beat was refused for budget")
		verdicts, figures := []results.Verdict{ack, delivery, budget}, []string{"in the burst, " + ackFigures, deliveryFigures, budgetFigures}
		for _, worst := range []results.Verdict{results.Fail, results.Inconclusive, results.NotExercised} {
			if i := slices.Index(verdicts, worst); i >= 0 {
				return worst, figures[i]
			}
		}
		return results.Pass, strings.Join(figures, "; ")
	},
}

// SpentBudget is what happened when a probe sent envelopes after its beats had been refused for budget.
type SpentBudget struct {
	// BeatRefusals is how many of the watch's refusals had come before the first envelope was sent.
	BeatRefusals int
	Envelopes    []*Envelope
	// Bytes is an upper bound on the size of one of them.
	Bytes int
	// Flushed says that the probe has had an answer to a request made after the last envelope.
	Flushed bool
	// Straddled says that the envelopes were meant to fall in one minute of the clock, and did not.
	Straddled bool
}

// JudgeSpentBudget ends that trial.
func (w *Watch) JudgeSpentBudget(s SpentBudget) {
	const check = results.NoStarvation
	acked := 0
	for _, e := range s.Envelopes {
		if e.Acked() {
			acked++
		}
	}
	// An operator may have set a lower allowance. The refusal then states a figure that the envelopes alone have reached.
	ownLimit := func(e wire.Error) bool {
		return e.Class == wire.ClassQuota && e.Limit() > 0 && (e.Limit() == acked || (e.Limit() > acked*s.Bytes/2 && e.Limit() < (acked+1)*s.Bytes && acked > 0))
	}
	switch later := w.Refusals[s.BeatRefusals:]; {
	case w.void(check):
	case !slices.ContainsFunc(w.Refusals[:s.BeatRefusals], wire.RateLimited.Is):
		w.unproven(check, "no beat was refused for budget")
	case len(s.Envelopes) == 0:
		w.unproven(check, "the connection did not outlive the refused beat")
	case len(later) > 0 && !ownLimit(later[0]):
		w.fail(check, fmt.Sprintf("with its beat budget spent, the connection was refused %s after %d envelopes", later[0], acked))
	case w.Cut:
		w.fail(check, fmt.Sprintf("with its beat budget spent, the connection was closed after %d envelopes", acked))
	case !s.Flushed:
		w.unproven(check, noAnswer)
	case len(later) == 0 && acked < len(s.Envelopes):
		w.fail(check, fmt.Sprintf("with its beat budget spent, only %d of the connection's %d envelopes were acknowledged", acked, len(s.Envelopes)))
	case s.Straddled:
		w.unproven(check, "the relay took more than one clock minute over the envelope allowance")
	default:
		w.probe.ledger.seen(check, seenEnvelopes, int64(acked))
	}
}
