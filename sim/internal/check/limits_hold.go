package check

import (
	"fmt"
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/wire"
)

var limitsHold = rule{
	says: "A beat of 4,096 bytes passes and one of 4,097 does not. The budget is at least 60 a minute, is enforced at the figure that the refusal states, and returns.",
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenProbes], "4,096 bytes pass and 4,097 do not", "the limits were not probed")
	},
}

func (m *Member) judgeSize(b *Beat, story []step) {
	if len(b.ct) > wire.MaxBeat {
		m.violated(results.LimitsHold, 0, fmt.Sprintf("a beat of %d bytes was forwarded", len(b.ct)), story...)
	}
}

// Limits is what a probe found at the edges of the beat limits.
type Limits struct {
	// AtSize and OverSize are the refusals that a beat of the largest size drew, and then one of a byte more.
	AtSize, OverSize []wire.Error
	Largest          *Beat
	// Sent beats, that one included, drew the refusals in Budget.
	Sent   int
	Budget []wire.Error
	// OneWindow says that the relay handled all of those within a minute.
	OneWindow bool
	// Afterwards is what one more beat drew once that minute was over.
	Afterwards []wire.Error
	Last       *Beat
	// Flushed says that each step was followed by a request that was answered.
	Flushed bool
}

// JudgeLimits ends that trial.
func (w *Watch) JudgeLimits(l Limits) {
	const check = results.LimitsHold
	passed, stated := l.Sent-len(l.Budget), 0
	if len(l.Budget) > 0 {
		stated = l.Budget[0].Limit()
	}
	switch {
	case w.void(check):
	case slices.ContainsFunc(l.AtSize, wire.Unsupported.Is):
		w.unproven(check, "presence is off")
	case len(l.AtSize) > 0:
		w.fail(check, "a beat of 4,096 bytes was refused with "+l.AtSize[0].String())
	case !l.Flushed:
		w.unproven(check, noAnswer)
	case l.Largest.reached == 0:
		w.fail(check, "a beat of 4,096 bytes was not delivered")
	case len(l.OverSize) == 0:
		w.fail(check, "a beat of 4,097 bytes was not refused")
	case len(l.Budget) == 0:
		w.unproven(check, fmt.Sprintf("none of %d beats was refused for budget", l.Sent))
	case passed < wire.PublishedBeatBudget:
		w.fail(check, fmt.Sprintf("only %d beats passed in a minute, and %d are promised", passed, wire.PublishedBeatBudget))
	case !l.OneWindow:
		w.unproven(check, "spending the budget took more than a minute")
	case passed != stated:
		w.fail(check, fmt.Sprintf("%d beats passed in a minute, and the refusal states %d", passed, stated))
	case len(l.Afterwards) > 0 || l.Last.reached == 0:
		w.fail(check, "the beat budget had not returned after a minute")
	default:
		w.passed(check, seenProbes)
		w.probe.ledger.note(check, fmt.Sprintf("the budget is %d beats a minute, as stated, and returns", stated))
	}
}
