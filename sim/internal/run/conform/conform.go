// Package conform probes each published promise of a relay, and lists the outcomes in a table.
package conform

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"wealdsim/results"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/run/conduct"
	"wealdsim/sim/internal/run/record"
	"wealdsim/sim/internal/stack"
)

// Side is a short run that is made ahead of the main one.
type Side struct {
	Plan   *plan.Plan
	Engine conduct.Runner
}

// Suite is what is run beside the main run. Any side run may be nil.
type Suite struct {
	// PresenceOff needs a relay that is started with other settings than the main run's.
	PresenceOff *Side
	// Slots fills the relay, and so cannot share it.
	Slots *Side
	// History ages the relay and restarts it, which would spoil the main run's probes.
	History *Side
	// OneWorkspace says that the founder's key is the way in, so that there is no second workspace and no database to read.
	OneWorkspace bool
}

// Run makes the side runs, and then the main one into rec. Wherever it stops, rec has every violation that was found until then.
func (s Suite) Run(ctx context.Context, rec *record.Record, engine conduct.Runner) error {
	off := results.Promise{Name: "P9", Verdict: results.NotExercised, Evidence: "only a relay that wealdsim starts can be started again"}
	second := off
	off.Says, second.Says = "With presence off, every beat is refused.", "A declared second instance will not start."
	// details are what the side runs say of the checks that only they exercise.
	details := map[results.CheckName]string{}
	if s.History == nil {
		details[results.HistoryIsKept] = "it needs a relay that wealdsim starts, --database-url, or groups that earlier runs with --key have used"
	}
	rec.Annotate(func(r *results.Result) {
		for i, c := range r.Summary.Checks {
			if c.Verdict == results.NotExercised {
				r.Summary.Checks[i].Detail = cmp.Or(details[c.Name], c.Detail)
			}
		}
		r.Summary.Promises = promises(&r.Summary, off, second)
		if s.OneWorkspace {
			r.Summary.Promises = withOutOfReach(r.Summary.Promises)
		}
	})
	if s.PresenceOff != nil {
		second.Evidence = "virtual time starts no process"
		if sockets, ok := s.PresenceOff.Engine.(*conduct.Sockets); ok {
			second.Evidence = "the run ended before it was probed"
			sockets.Afterwards = func(t *stack.Target) { second.Verdict, second.Evidence = probeSecondInstance(ctx, t, rec) }
		}
	}
	for _, part := range []struct {
		side  *Side
		check results.CheckName
		title string
	}{
		{s.PresenceOff, results.UnavailableIsApart, "With presence off: "},
		{s.Slots, results.SlotsComeBack, "With the relay full: "},
		{s.History, results.HistoryIsKept, "With a history: "},
	} {
		if part.side == nil {
			continue
		}
		r, err := part.side.run(ctx, rec, part.title)
		if r != nil {
			c, e := checkOf(&r.Summary, part.check), r.Measurements.Evidence[part.check]
			if part.side == s.PresenceOff { // the main run must exercise this check too, so it gets no credit
				off.Check, off.Verdict, off.Evidence = c.Name, c.Verdict, c.Detail
			} else {
				details[c.Name] = c.Detail
				addEvidence(rec, c.Name, results.Evidence{Seen: e.Seen, Notes: e.Notes, Doubts: e.Doubts})
			}
		}
		if err != nil {
			return err
		}
	}
	return engine.Run(ctx, rec)
}

// run makes the side run, and copies its violations to the main run's record. If it is inconclusive, it adds a doubt that starts with title.
// An error means that the suite cannot go on. The result is nil if the side run could not be made.
func (s *Side) run(ctx context.Context, main *record.Record, title string) (*results.Result, error) {
	rec, err := record.Open(s.Plan, record.Outputs{Board: main.Board()})
	if err != nil {
		return nil, err
	}
	r, err := rec.Close(s.Engine.Run(ctx, rec))
	if err == nil && ctx.Err() != nil {
		err = errors.New("interrupted before the main part had begun")
	}
	// If the main run never opens a relay, its result is about this one.
	main.Summary().Target, main.Summary().Engine = rec.Summary().Target, rec.Summary().Engine
	if err != nil {
		main.Clues.Running, main.Clues.FromFile, main.Clues.Logs = rec.Clues.Running, rec.Clues.FromFile, rec.Clues.Logs
		main.Clues.Ended, main.Clues.Interrupted = rec.Clues.Ended, ctx.Err() != nil
	}
	if r == nil {
		return nil, err
	}
	for _, c := range r.Summary.Checks {
		// These have been set against the side run's own health, which the main run knows nothing of.
		if c.Violations > 0 {
			addEvidence(main, c.Name, results.Evidence{Violations: c.Violations, Witnesses: c.Witnesses})
		} else if c.Verdict == results.Fail { // on a share or a percentile, which the main run's own samples would dilute
			addEvidence(main, c.Name, results.Evidence{Violations: 1, Witnesses: []results.Witness{{What: title + c.Detail}}})
		}
	}
	if r.Summary.Verdict == results.Inconclusive {
		main.Doubt(r.Summary.Why[0].Kind, title+r.Summary.Why[0].Text)
	}
	return r, err
}

func probeSecondInstance(ctx context.Context, t *stack.Target, main *record.Record) (results.Verdict, string) {
	refused, evidence, err := t.RefusesSecondInstance(ctx)
	switch {
	case err != nil:
		main.Doubt(results.Untested, fmt.Sprintf("The second instance could not be probed: %v.", err))
		return results.Inconclusive, err.Error()
	case refused:
		return results.Pass, evidence
	}
	// Devices on the other instance would be shown as offline, with nothing to say that presence is unavailable.
	addEvidence(main, results.UnavailableIsApart, results.Evidence{Violations: 1, Witnesses: []results.Witness{{What: evidence}}})
	return results.Fail, evidence
}

func addEvidence(rec *record.Record, name results.CheckName, e results.Evidence) {
	rec.Add(results.Measurements{Evidence: map[results.CheckName]results.Evidence{name: e}})
}
