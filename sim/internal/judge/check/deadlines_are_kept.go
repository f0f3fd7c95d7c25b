package check

import (
	"fmt"
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/probe/refusal"
)

var deadlinesAreKept = rule{
	name: results.DeadlinesAreKept,
	says: "A connection that does not authenticate, or that has gone silent, is closed at its deadline and told why. " +
		"Nothing that it sends before it is authenticated puts the deadline off, and a live connection is left open.",
	needs: needsRefusals,
	watch: (*evidence).judgeRefusals,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return cellsHeld(e, "connections were closed at their deadlines, and no sooner")
	},
}

// expired judges a connection that the relay had to close.
func expired(d *refusal.Deadline) (f cellFinding, figure string) {
	last := d.Errors[max(len(d.Errors)-1, 0):]
	told := len(last) > 0 && slices.ContainsFunc(d.Refusals, last[0].Is)
	switch {
	case !d.Closed && d.Assumed:
		return cellFinding{skipped: fmt.Sprintf("it was still open after %s; an operator chooses this deadline, so say relay.handshake_timeout", tenths(d.Lasted))}, ""
	case !d.Closed:
		return unlessDelayed("%s was still open after %s, and its deadline had passed", d.What, tenths(d.Lasted)), ""
	case !told && d.Tacit:
		return f, ""
	case len(last) == 0:
		return unlessDelayed("%s was closed, and not told why", d.What), ""
	case !d.Assumed && float64(d.Lasted) < policy.EarlyShare*float64(d.Earliest):
		return surely("%s was closed after %s, and its deadline is %s", d.What, tenths(d.Lasted), d.Earliest), ""
	case d.Earliest > 0:
		figure = fmt.Sprintf("it was closed after %s", tenths(d.Lasted))
	}
	return misanswered(d.What, last, d.Refusals), figure
}
