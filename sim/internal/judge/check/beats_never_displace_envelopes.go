package check

import (
	"fmt"

	"wealdsim/results"
	"wealdsim/sim/internal/load/probe"
)

var beatsNeverDisplace = rule{
	name: results.NoDisplacement,
	says: "A reader whose queue is full of beats still gets one small envelope, as the relay's own specification promises, " +
		"and † is not cut off for sending one.",
	strict: true,
	needs:  needsCell(results.NoDisplacement, "a stall-probe that receives or sends an envelope meanwhile"),
	watch:  func(e *evidence) { e.judgeCells(func(o probe.Cell) finding { return notDisplaced(o, "") }) },
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenProbes], fmt.Sprintf("envelopes that got past a queue full of beats: %d", e.Seen[seenProbes]),
			"no probe missed beats both before and after an envelope")
	},
}
