package check

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/envelopes"
)

var aRestoreHeals = rule{
	name:     results.RestoreHeals,
	says:     "After a restore from a backup, every acknowledged envelope that a device still holds is taken and served again, once.",
	required: restoresWrites,
	needs:    func(p *plan.Plan) string { return unless(restoresWrites(p), "writers, and a restore event") },
	watch: func(e *evidence) {
		if !restoresWrites(e.Plan) {
			return
		}
		e.answersFor(func(o ledger.Missed) {
			e.violated(o.Reader, o.Group, o.Frame.String()+" is stored again, and never reached this reader", e.storyOf(o)...)
		}, results.OwedAgain)
		e.answersFor(func(o ledger.Missed) {
			if envelopes.SentAgain(o.Entry) {
				e.broke(o, "was asked for again after the restore, and "+neverCame(o))
			}
		}, results.OwedAcks)
		observe.On(e.Stream, func(o envelopes.Twice) {
			what := fmt.Sprintf("%s is now stored twice, as seq %d and as seq %d", o.Former, o.Former.Seq, o.Seq)
			if o.Former.Seq == 0 {
				what = fmt.Sprintf("%s was given seq %d, which is not free", o.Former, o.Seq)
			}
			e.violated(o.Device, o.Group, what, append(o.Story(), e.now(o.Device, fmt.Sprintf("sees it as seq %d", o.Seq)))...)
		})
		observe.On(e.Stream, func(o envelopes.Audited) {
			switch o.Finding {
			case envelopes.Whole:
				e.seen(seenAudited, o.Compared)
			case envelopes.Unanswered:
				e.doubt("the relay did not answer the final audit in time; raise drain")
			default:
				e.violated(o.Auditor, o.Group, fmt.Sprintf("the restored log is not as it was acknowledged, from seq %d on", o.From),
					e.now(o.Auditor, "has the relay's answer to the final audit"))
			}
		})
	},
	weigh: func(e results.Evidence, m results.Measurements) (results.Verdict, string) {
		healed := m.Counters[results.EnvelopesHealed]
		return exercised(min(healed, e.Seen[seenAudited]), words.Count(healed)+" envelopes that the backup lacked were stored again, and served once",
			"the restore took away no envelope; write more between the end of the backup and the restore")
	},
}

func restoresWrites(p *plan.Plan) bool { return p.Has(scenarios.Restore) && p.Scenario.Writes() }
