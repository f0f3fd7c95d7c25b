package check

import (
	"fmt"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/files"
)

var filesArriveWhole = rule{
	name:          results.FilesArriveWhole,
	says:          "A file can be uploaded, and each reader who asks for it gets the very bytes that were uploaded. A transfer keeps moving.",
	needs:         func(p *plan.Plan) string { return unless(p.Scenario.HasFiles(), "files, or a file-burst") },
	required:      func(p *plan.Plan) bool { return p.Scenario.HasFiles() },
	loadSensitive: scenarios.Scenario.HasFiles,
	watch:         watchFiles,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenDeliveries], words.Count(e.Seen[seenDeliveries])+" downloads had the right hash", "no file was downloaded")
	},
}

func watchFiles(e *evidence) {
	if files.Of(e.Workspace) == nil {
		return
	}
	observe.On(e.Stream, func(files.Whole) { e.seen(seenDeliveries, 1) })
	observe.On(e.Stream, func(o ledger.Missed) {
		if o.Excuse == results.OutOfReach {
			e.doubt("some files could not be tested, since their storage was out of reach")
		}
	})
	watchAttempts(e, results.OwedUploads, results.OwedFiles)
}

// watchAttempts judges the debts of those kinds, each of which a device tries for again and again while it makes progress.
func watchAttempts(e *evidence, debts ...results.Debt) {
	observe.On(e.Stream, func(o files.Failed) {
		if slices.Contains(debts, o.Debt()) {
			e.violated(o.Sender, o.Group, o.Frame.String()+" "+o.How, o.Frame.Story()...)
		}
	})
	observe.On(e.Stream, func(o files.Stalled) {
		if !slices.Contains(debts, o.Debt()) {
			return
		}
		e.slow(o.Sender, o.Group, o.Since, true, "", func() (string, []step) {
			return fmt.Sprintf("%s stood still for %s", o.Frame, words.Duration(e.Now()-o.Since)), append(o.Frame.Story(), e.now(o.Sender, "sees it move again"))
		})
	})
	// An attempt that its connection cut short begins again on the next, and the hang-up has a check of its own.
	e.answersFor(func(o ledger.Missed) {
		if o.Cause == ledger.Lost {
			e.broke(o, "never finished")
		}
	}, debts...)
}
