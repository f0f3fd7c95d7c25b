package check

import "wealdsim/results"

var wrongFramesAreRefused = rule{
	name: results.WrongFramesRefused,
	says: "A frame that is wrongly encoded, holds something wrong or has no place on its connection draws the error that the protocol gives it. " +
		"It is neither stored nor passed on, and the connection stays or ends as the protocol says.",
	needs: needsRefusals,
	watch: (*evidence).judgeRefusals,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return cellsHeld(e, "each wrong frame drew the right error, and left nothing behind")
	},
}
