package check

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/traffic/commits"
)

var handshakesArriveInOrder = rule{
	name: results.HandshakesInOrder,
	says: "A subscriber gets every commit of its group, unchanged and in order, or loses its connection. Each SUB replays them all, ahead of its envelopes.",
	needs: func(p *plan.Plan) string {
		some := p.Scenario.Commits != nil || p.Has(scenarios.CommitBurst) || hasCell(p, results.HandshakesInOrder)
		return unless(some, "commits")
	},
	required: func(p *plan.Plan) bool {
		c := p.Scenario.Commits
		return (c != nil && (c.Rate > 0 || c.History > 0)) || p.Has(scenarios.CommitBurst)
	},
	watch: watchCommits,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		figures := words.Count(e.Seen[seenDeliveries]) + " commits reached their readers in order"
		if n := e.Seen[seenProbes]; n > 0 {
			figures += fmt.Sprintf("; readers with a full queue that got one, or were disconnected: %d", n)
		}
		return exercised(e.Seen[seenDeliveries], figures, "no commit was delivered")
	},
}

func watchCommits(e *evidence) {
	if commits.Of(e.Workspace) == nil {
		return
	}
	deliveries := e.counter(seenDeliveries)
	observe.On(e.Stream, func(commits.Arrived) { *deliveries++ })
	e.answersFor(func(o ledger.Missed) {
		switch {
		case o.Cause == ledger.Overtaken:
			e.broke(o, "was overtaken by a frame that must follow it")
		case o.Cause == ledger.Raced:
			e.violatedIn(results.RaceCell, o.Reader, o.Group, e.nameOf(o.Entry, o.Reader)+" was overtaken by a commit that was being fanned out at the same time", e.storyOf(o)...)
		case o.Cause == ledger.Cut: // the next connection gets the replay, and the hang-up has a check of its own
		case o.Debt() == results.OwedEchoes && final(o.Refusal):
			e.broke(o, neverCame(o))
		case o.Debt() != results.OwedEchoes:
			e.broke(o, "never arrived, and the subscriber kept its connection")
		}
	}, results.OwedCommits, results.OwedReplays, results.OwedEchoes)
	strange := func(o commits.Strange, what string) {
		e.violated(o.Reader, o.Group, what, e.now(o.Reader, fmt.Sprintf("HANDSHAKE with seq %d, of %d bytes", o.Frame.Seq, len(o.Frame.Message))))
	}
	observe.On(e.Stream, func(o commits.Strange) { strange(o, "a commit arrived that no member of the reader's groups had made") })
	observe.On(e.Stream, func(o commits.Misnumbered) {
		strange(commits.Strange(o), "a commit came under a seq that is not its own")
	})
	observe.On(e.Stream, func(o commits.Audited) {
		switch {
		case !o.Finished:
			e.doubt("the final replay had not finished when the run ended; raise drain")
		case o.Found < o.Of:
			e.violated(o.Auditor, o.Group, fmt.Sprintf("a new SUB replayed %d of the group's %d commits", o.Found, o.Of),
				e.now(o.Auditor, fmt.Sprintf("has subscribed again, and has not had commit %d", o.Found)))
		}
	})
	e.judgeCells(commitOrClose)
}

// commitOrClose judges a commit that went to or from a reader whose queue was full.
func commitOrClose(o probe.Cell) finding {
	full := "a reader whose queue was full of " + string(o.Among)
	switch story := o.Commit.Story(); {
	case o.Cut:
	case o.Unanswered || !o.Commit.Numbered:
		return unproven(noAnswer)
	case o.CommitFate == probe.Never:
		return broken(full+" missed a commit, and kept its connection", story...)
	case o.CommitFate == probe.Replayed:
		return broken(full+" missed a commit, and was downgraded rather than disconnected", story...)
	}
	return filled(o)
}
