package check

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/commits"
	"wealdsim/sim/internal/load/traffic/compaction"
	"wealdsim/sim/internal/load/traffic/envelopes"
)

const (
	seenCompacted = "compacted"
	seenTimedOut  = "timed out"
)

var compactionKeepsWhatItMust = rule{
	name: results.CompactionKeeps,
	says: "Only a DROP that is signed, authorized, due and complete deletes anything, and its counts add up. The checkpoint, its snapshots, " +
		"the commits and all above the checkpoint outlast it, and seq goes on rising.",
	needs:    func(p *plan.Plan) string { return unless(p.Has(scenarios.Compact), "a compact event") },
	required: func(p *plan.Plan) bool { return p.Has(scenarios.Compact) },
	watch:    watchCompaction,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		done, timedOut := e.Seen[seenCompacted], e.Seen[seenTimedOut]
		figures := fmt.Sprintf("groups compacted: %s; wrong DROPs that deleted nothing: %s", words.Count(done), words.Count(e.Seen[seenProbes]))
		if timedOut > 0 {
			figures += "; DROPs that timed out, and deleted nothing: " + words.Count(timedOut)
		}
		return exercised(min(done+timedOut, e.Seen[seenAudited]), figures, "no group was compacted and audited")
	},
}

func watchCompaction(e *evidence) {
	if compaction.Of(e.Workspace) == nil {
		return
	}
	observe.On(e.Stream, func(o compaction.Tried) {
		switch {
		case o.Obeyed:
			e.violated(o.Steward, o.Group, "the relay carried out a DROP that "+o.Flaw)
		case !o.Untouched:
			e.violated(o.Steward, o.Group, "the relay refused a DROP that "+o.Flaw+", and an envelope below its checkpoint is gone")
		default:
			e.seen(seenProbes, 1)
		}
	})
	observe.On(e.Stream, func(o compaction.Report) {
		switch wrong := wrongIn(o); {
		case wrong != "":
			e.violated(o.Steward, o.Group, wrong, e.now(o.Steward, fmt.Sprintf("has looked below its checkpoint, which has seq %d", o.Barrier)))
		case o.Answer != nil:
			e.seen(seenCompacted, 1)
		case o.Untouched:
			e.seen(seenTimedOut, 1)
		default:
			e.doubt("a DROP timed out, after an earlier try whose answer was lost had deleted")
		}
	})
	observe.On(e.Stream, func(o compaction.Unfinished) {
		e.doubt(fmt.Sprintf("groups that were still to be compacted when the run ended: %s; compact earlier, or raise drain", words.Count(o.Groups)))
	})
	observe.On(e.Stream, func(o envelopes.Sunk) {
		e.violated(o.Device, o.Group, fmt.Sprintf("%s was written after a compaction at seq %d, and is not above it", o.Envelope, o.Barrier), o.Story()...)
	})
	followSurvivors(e)
}

// wrongIn says what is wrong with the outcome of a rightful DROP, if anything. A relay may keep more than the anchors, if it counts what it keeps.
func wrongIn(o compaction.Report) string {
	switch {
	case o.Refusal != "":
		return fmt.Sprintf("a rightful compaction was refused with %.80q", o.Refusal)
	case o.Answer == nil:
		return unless(o.Untouched || o.Repeated, "a DROP failed, and an envelope below its checkpoint is gone all the same")
	}
	deleted, bytes, kept := int64(o.Answer.Deleted), int64(o.Answer.Bytes), int64(o.Answer.Kept)
	below, said := o.Doomed+o.Anchors+o.Extra, fmt.Sprintf("a DROP said that it had deleted %s envelopes and kept %s", words.Count(deleted), words.Count(kept))
	switch all := deleted == o.Doomed && o.Extra == 0; {
	case kept < o.Anchors:
		return fmt.Sprintf("%s, and %s anchors lay below its checkpoint", said, words.Count(o.Anchors))
	case deleted < 0 || kept > below || (deleted+kept != below && (!o.Repeated || deleted > 0)):
		return fmt.Sprintf("%s, and %s lay below its checkpoint", said, words.Count(below))
	case kept == o.Anchors && !o.OnlyAnchors:
		return said + ", and what is left below its checkpoint is not just the anchors"
	case (deleted == 0) != (bytes == 0) || (all && (bytes < o.Bytes[0] || bytes > o.Bytes[1]+deleted*policy.RowOverhead)):
		return fmt.Sprintf("%s, with %s bytes freed, and the ciphertexts that it was to delete had %s", said, words.Count(bytes), words.Count(o.Bytes[0]))
	}
	return ""
}

// followSurvivors reads the final audit of each group for which a DROP was sent.
func followSurvivors(e *evidence) {
	var ordered members.Set
	final := false
	observe.On(e.Stream, func(o compaction.Ordered) { ordered.Add(o.Group) })
	observe.On(e.Stream, func(observe.Auditing) { final = true })
	judge := func(auditor, g int, f envelopes.Finding, from uint64) {
		switch {
		case !final || !ordered.Has(g):
		case f == envelopes.Whole:
			e.seen(seenAudited, 1)
		case f == envelopes.Unanswered || f == envelopes.Agreeable:
			e.doubt("the final audit could not show what had outlasted a DROP")
		default:
			e.violated(auditor, g, fmt.Sprintf("some of what had to outlast a DROP, from seq %d on, is no longer served", from), e.now(auditor, "has the relay's answer to the final audit"))
		}
	}
	observe.On(e.Stream, func(o envelopes.Audited) { judge(o.Auditor, o.Group, o.Finding, o.From) })
	observe.On(e.Stream, func(o envelopes.Recalled) { judge(o.Auditor, o.Group, o.Finding, o.From) })
	observe.On(e.Stream, func(o commits.Audited) {
		switch {
		case !ordered.Has(o.Group) || o.Found >= o.Of:
		case o.Finished:
			e.violated(o.Auditor, o.Group, fmt.Sprintf("after a DROP, a new SUB replayed %d of the group's %d commits", o.Found, o.Of))
		default:
			e.doubt("the final replay of commits had not finished when the run ended; raise drain")
		}
	})
}
