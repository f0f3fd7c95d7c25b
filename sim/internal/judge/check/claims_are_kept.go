package check

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/files"
)

const seenManifests = "manifests"

var claimsAreKept = rule{
	name: results.ClaimsAreKept,
	says: "A manifest that follows its group's chain is accepted, and the chain forgets none. " +
		"An upload that no manifest claims is collected after its grace, and not before, while a claimed file stays.",
	needs:         filesArriveWhole.needs,
	required:      func(p *plan.Plan) bool { return p.Scenario.TestsJanitor() },
	loadSensitive: filesArriveWhole.loadSensitive,
	watch:         watchClaims,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		janitor := "the janitor was not tested"
		if e.Seen[seenProbes] > 0 {
			janitor = "the janitor took an unclaimed upload and left a claimed file"
		}
		return exercised(e.Seen[seenManifests], words.Count(e.Seen[seenManifests])+" manifests were accepted; "+janitor, "no manifest was accepted")
	},
}

func watchClaims(e *evidence) {
	if files.Of(e.Workspace) == nil {
		return
	}
	observe.On(e.Stream, func(files.Claimed) { e.seen(seenManifests, 1) })
	observe.On(e.Stream, func(o files.Misstated) { e.violated(o.Sender, o.Group, o.What, o.Frame.Story()...) })
	observe.On(e.Stream, func(files.Lost) {
		e.doubt("some files could not be claimed, since the relay tells no chain's position and the devices had lost count")
	})
	watchAttempts(e, results.OwedClaims)
	observe.On(e.Stream, func(o files.Abandoned) {
		grace, took := words.Duration(e.Plan.Scenario.Relay.Grace()), words.Duration(e.Now()-o.Since)
		switch o.Fate {
		case files.Outlasted:
			e.seen(seenProbes, 1)
		case files.Unsettled:
			e.doubt("the run ended before the janitor had been seen to take an unclaimed upload and leave a claimed file")
		case files.Early:
			e.violated(o.Device, o.Group, fmt.Sprintf("an unclaimed upload was gone after %s, within its grace of %s", took, grace), o.Story...)
		case files.Overdue:
			e.violatedIn("unclaimed-stays", o.Device, o.Group,
				fmt.Sprintf("an unclaimed upload was still served after %s, where relay.unclaimed_grace is %s", took, grace), o.Story...)
		}
	})
}
