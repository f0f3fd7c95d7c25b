package check

import (
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
)

const seenStops = "stops"

var stopsWhenAsked = rule{
	name:  results.StopsWhenAsked,
	says:  "With devices connected, the relay ends within 10 s of SIGTERM, after which Docker would kill it.",
	needs: func(p *plan.Plan) string { return unless(p.Has(scenarios.RestartRelay), "a restart-relay event") },
	watch: func(*evidence) {},
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenStops], "it ended on SIGTERM", "only the process of a relay that wealdsim starts is signalled")
	},
}

// Stop is the evidence of one SIGTERM, which was sent that many seconds into the load. The relay took that long to end, or to be killed if it did not obey.
func Stop(at float64, took time.Duration, obeyed bool) results.Measurements {
	e := results.Evidence{Seen: map[string]int64{seenStops: 1}, Notes: []string{"that took " + words.Duration(took)}}
	if !obeyed {
		what := fmt.Sprintf("the relay was still running %s after SIGTERM, and was killed", words.Duration(took))
		e = results.Evidence{Violations: 1, Witnesses: []results.Witness{{What: what, At: at}}}
	}
	return results.Measurements{Evidence: map[results.CheckName]results.Evidence{results.StopsWhenAsked: e}}
}
