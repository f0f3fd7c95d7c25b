package check

import "wealdsim/results"

var strangersStayOut = rule{
	name: results.StrangersStayOut,
	says: "Only a device that proves an admitted key gets in. It can read, write and call in its own workspace alone, " +
		"and only an authorizer changes who is admitted.",
	needs: needsRefusals,
	watch: (*evidence).judgeRefusals,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return cellsHeld(e, "nobody got further than they may")
	},
}
