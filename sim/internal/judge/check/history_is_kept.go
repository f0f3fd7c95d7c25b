package check

import (
	"fmt"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/commits"
	"wealdsim/sim/internal/load/traffic/envelopes"
)

const (
	seenHeld      = "held"
	seenCompared  = "compared"
	seenRefetched = "fetched"
	seenInherited = "inherited"
	seenReplayed  = "replayed"

	// storedWithin is the longest that a timely relay takes over an ack.
	storedWithin = 5 * time.Second
)

var historyIsKept = rule{
	name: results.HistoryIsKept,
	says: "All that was stored before the run, or before a restart or an upgrade, is still served afterwards.",
	needs: func(p *plan.Plan) string {
		return unless(hasHistory(p), "a history, or a restart that follows 5 s of writing under no fault")
	},
	required: hasHistory,
	watch: func(e *evidence) {
		c := keptHistory{e}
		observe.On(e.Stream, c.recalled)
		observe.On(e.Stream, func(o envelopes.Rotted) {
			c.violated(o.Auditor, o.Group, fmt.Sprintf("the envelope with seq %d, which was stored before the run, came back altered", o.Item.Seq),
				c.now(o.Auditor, fmt.Sprintf("PUSH of %s, whose content does not have that hash", o.Item.Hash.Short())))
		})
		observe.On(e.Stream, c.withheld)
		c.followCommits()
	},
	weigh: weighHistory,
}

func hasHistory(p *plan.Plan) bool {
	envelopes, commits, _ := p.Stored(p.Workspaces)
	return envelopes+commits > 0 || writesBeforeRestart(p)
}

// writesBeforeRestart reports whether any timely relay will have stored an envelope by the time of a restart.
func writesBeforeRestart(p *plan.Plan) bool {
	undisturbed, restarts := p.LastRestart()
	writers, rate := p.Writers(p.Workspaces[0]), float64(p.Scenario.Writers.Rate)
	if !restarts || writers == 0 || rate == 0 {
		return false
	}
	for _, e := range p.Scenario.Events {
		if family := e.Do.Family(); family == scenarios.LinkFault || family == scenarios.FleetFault || family == scenarios.RelayFault {
			undisturbed = min(undisturbed, e.At.D())
		}
	}
	// The first sends of n writers are spread over one interval, with no gap as long as 2/n of it.
	firstSend := min(1, 2/float64(writers)) / rate
	return firstSend <= (undisturbed - storedWithin).Seconds()
}

func weighHistory(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
	var found []string
	if held, compared := e.Seen[seenHeld], e.Seen[seenCompared]; compared > 0 {
		some := words.Count(compared)
		if compared < held {
			some += " of " + words.Count(held)
		}
		found = append(found, fmt.Sprintf("%s earlier envelopes were found stored, and %s fetched again", some, words.Count(e.Seen[seenRefetched])))
	}
	if n := e.Seen[seenInherited]; n > 0 {
		found = append(found, "groups that still hold what earlier runs left: "+words.Count(n))
	}
	if n := e.Seen[seenReplayed]; n > 0 {
		found = append(found, words.Count(n)+" earlier commits were replayed")
	}
	return exercised(int64(len(found)), strings.Join(found, "; "), "nothing that was stored before the run or before a restart was audited")
}

type keptHistory struct{ *evidence }

func (c keptHistory) withheld(o envelopes.Withheld) {
	what := fmt.Sprintf("a new device was not given %s of the envelopes with seq %d to %d", words.Count(o.Envelopes), o.From, o.To)
	if o.Altered {
		what = fmt.Sprintf("a new device was given the envelope with seq %d, but not as it was stored", o.From)
	}
	c.violated(o.Device, o.Group, what, c.now(o.Device, "has fetched that part of the history"))
}

func (c keptHistory) recalled(o envelopes.Recalled) {
	when := "a restart"
	if o.BeforeRun {
		when = "the run"
	}
	subject := fmt.Sprintf("what was stored before %s with seq %d to %d", when, o.From, o.To)
	var what string
	switch o.Finding {
	case envelopes.Whole:
		c.seen(seenHeld, o.Held)
		c.seen(seenCompared, o.Compared)
		c.seen(seenRefetched, o.Fetched)
		if o.Inherited {
			c.seen(seenInherited, 1)
		}
		return
	case envelopes.Unanswered:
		c.doubt("the relay did not answer the final audit in time; raise drain")
		return
	case envelopes.Agreeable:
		what = "reconciliation agreed to a wrong fingerprint, so a device cannot find out what it lacks of the history"
	case envelopes.Gone:
		what = "some or all of " + subject + " is gone, or has another seq"
	case envelopes.Unserved:
		what = "some or all of " + subject + " cannot be fetched, although the relay says that it is stored"
	case envelopes.Denied:
		what = "reconciliation denied holding " + subject + ", and then served it"
	}
	c.violated(o.Auditor, o.Group, what, c.now(o.Auditor, "has the relay's answer to the final audit"))
}

// followCommits holds the final replay of each group to the commits that it had before the run, or before the last restart.
func (c keptHistory) followCommits() {
	if commits.Of(c.Workspace) == nil {
		return
	}
	seeded := func(g int) uint64 { return uint64(c.Pasts[g].Commits) }
	beforeRestart := map[int]uint64{} // by group
	if at, restarts := c.Plan.LastRestart(); restarts {
		observe.On(c.Stream, func(o commits.Echoed) {
			if start := c.Tally.Start; start != clock.Never && c.Now() < start+at {
				beforeRestart[o.Group] = max(beforeRestart[o.Group], o.Seq+1)
			}
		})
	}
	observe.On(c.Stream, func(o commits.Rewound) { beforeRestart[o.Group] = o.From })
	// Commits are numbered without gaps, so the loss of one gives its seq to another.
	displaced := func(o commits.Strange) {
		if c.Groups.Subscription(o.Reader, o.Group) >= 0 && o.Frame.Seq < max(seeded(o.Group), beforeRestart[o.Group]) {
			c.violated(o.Reader, o.Group, fmt.Sprintf("commit %d is not the one that was stored before the run or a restart", o.Frame.Seq),
				c.now(o.Reader, fmt.Sprintf("HANDSHAKE with seq %d", o.Frame.Seq)))
		}
	}
	observe.On(c.Stream, displaced)
	observe.On(c.Stream, func(o commits.Misnumbered) { displaced(commits.Strange(o)) })
	observe.On(c.Stream, func(o commits.Audited) {
		switch earlier := max(seeded(o.Group), beforeRestart[o.Group]); {
		case o.Found >= earlier:
			c.seen(seenReplayed, int(earlier))
		case !o.Finished:
			c.doubt("the final replay of commits had not finished when the run ended; raise drain")
		default:
			what := fmt.Sprintf("a new SUB replayed %d of the %d commits that were stored before the run or a restart", o.Found, earlier)
			c.violated(o.Auditor, o.Group, what, c.now(o.Auditor, fmt.Sprintf("has subscribed again, and has not had commit %d", o.Found)))
		}
	})
}
