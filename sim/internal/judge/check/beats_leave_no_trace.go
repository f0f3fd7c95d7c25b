package check

import (
	"fmt"
	"slices"
	"strings"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/traffic/envelopes"
)

const seenRows = "rows"

var beatsLeaveNoTrace = rule{
	name:  results.BeatsLeaveNoTrace,
	says:  "Beats, signals and media do not move a group's head, are never kept for a later connection, and change no database row.",
	needs: func(p *plan.Plan) string { return unless(p.Has(scenarios.ProbeTrace), "a probe-trace event") },
	watch: func(e *evidence) {
		if e.Layout.Probe != nil {
			observe.On(e.Stream, func(o probe.Trace) { judgeTrace(e, o) })
		}
		observe.On(e.Stream, func(o ledger.Kept) {
			e.violated(o.Reader, o.Group, e.nameOf(o.Entry, o.Reader)+" was kept, and given to a connection that was made after it had been passed on",
				append(o.Frame.Story(), e.now(o.Reader, "has it"))...)
		})
		observe.On(e.Stream, func(o envelopes.Strange) {
			if o.Beat {
				e.violated(o.Reader, o.Group, "a beat came back as a stored envelope", e.pushed(o))
			}
		})
	},
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		rows := "no database could be read, so rows were not compared"
		if e.Seen[seenRows] > 0 {
			rows = "no row changed"
		}
		var sent []string
		for _, of := range []scenarios.Frames{scenarios.OfBeats, scenarios.OfSignals, scenarios.OfMedia} {
			if n := e.Seen[string(of)]; n > 0 {
				sent = append(sent, fmt.Sprintf("%d %s", n, probe.KindOf(of).Many))
			}
		}
		return exercised(int64(len(sent)), strings.Join(sent, ", ")+" moved no head and did not come back; "+rows,
			"no stretch of beats alone was audited")
	},
}

func judgeTrace(e *evidence, o probe.Trace) {
	unnumbered := slices.ContainsFunc(o.Jumps, func(j probe.Jump) bool { return j.By == 0 })
	rowsRead := o.Before.Rows != "" && o.After.Rows != ""
	switch {
	case e.void(o.Episode):
	case o.Before.Head == 0 || o.After.Head == 0 || unnumbered || o.Unanswered || o.Cut:
		e.unproven(noAnswer)
	case o.Delivered == 0:
		e.unproven("no " + o.One + " was delivered")
	case o.After.Head != o.Before.Head:
		e.fail(o.Episode, fmt.Sprintf("%d %s moved the group's head from %d to %d", o.Delivered, o.Many, o.Before.Head, o.After.Head))
	case followsBeats(o.Jumps):
		j := o.Jumps[1]
		e.fail(o.Episode, fmt.Sprintf("%s use up seqs: the next one moved by %d after %d of them, and by %d after none",
			o.Many, j.By, j.Frames, o.Jumps[0].By))
	case o.Repeats > 0:
		e.fail(o.Episode, fmt.Sprintf("%d %s came back to a reader that subscribed after them", o.Repeats, o.Many))
	case rowsRead && o.Before.Rows != o.After.Rows:
		e.fail(o.Episode, fmt.Sprintf("%d %s changed the workspace's rows in the database", o.Delivered, o.Many))
	default:
		e.seen(string(o.Of), o.Delivered)
		if rowsRead {
			e.seen(seenRows, 1)
		}
		if slices.ContainsFunc(o.Jumps, func(j probe.Jump) bool { return j.By != 1 }) {
			e.Tally.Odd("Groups whose seq left gaps, which is allowed")
		}
	}
}

// followsBeats reports whether the seq moved further by the same whole number for each frame, in every stretch that had any.
// A gap of any other size is legal.
func followsBeats(jumps []probe.Jump) bool {
	plain, first := jumps[0].By, jumps[1]
	each := (first.By - plain) / int64(max(first.Frames, 1))
	return each > 0 && !slices.ContainsFunc(jumps, func(j probe.Jump) bool { return j.By != plain+each*int64(j.Frames) })
}
