// Package conform probes each published promise of a relay, and lists the outcomes in a table.
package conform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/run/conduct"
	"wealdsim/sim/internal/run/live"
	"wealdsim/sim/internal/run/record"
	"wealdsim/sim/internal/stack"
)

// Suite is the runs that put a relay's promises to the test: a main one, whose result is the suite's, and parts that add to it.
type Suite struct {
	Main  scenarios.Scenario
	Parts []*Part
	// SideBySide says that each run has a relay and a database of its own, so that all are made at once. Otherwise the parts come first, in turn.
	SideBySide bool

	relay Relay
	// leftOut says, for each check that only a part can exercise, what that part needs and the relay lacks.
	leftOut map[results.CheckName]string
}

// Part is a short run for the checks that its scenario requires. The caller sets Plan and Engine, and Shown if the part is on a board.
type Part struct {
	Scenario scenarios.Scenario
	Plan     *plan.Plan
	Engine   conduct.Runner
	Shown    *live.Part

	title string
	ours  bool // wealdsim starts the relay
	// summary is nil until the part has ended, and if it could not be made.
	summary atomic.Pointer[results.Summary]
}

// Name is what the list of parts calls it.
func (p *Part) Name() string { return words.Clause(p.title) }

// Run makes the parts, and the main run into rec. Wherever it stops, rec has every violation that was found until then.
func (s *Suite) Run(ctx context.Context, rec *record.Record, engine conduct.Runner) error {
	rec.Plan.Backdrop = true
	second := s.trySecondInstance(ctx, rec)
	rec.Annotate(func(r *results.Result) { s.annotate(&r.Summary, *second.Load()) })
	var running sync.WaitGroup
	errs := make([]error, len(s.Parts))
	for i, part := range s.Parts {
		if s.SideBySide {
			running.Go(func() { errs[i] = part.run(ctx, rec) })
		} else if errs[i] = part.run(ctx, rec); errs[i] != nil || ctx.Err() != nil {
			break // The main run meets the same trouble, and diagnoses it.
		}
	}
	err := engine.Run(ctx, rec)
	running.Wait()
	rec.Revise()
	if ctx.Err() != nil {
		return err
	}
	return cmp.Or(err, errors.Join(errs...))
}

// run makes the part, and adds to the main run's record what it found, and whatever kept it from passing.
func (p *Part) run(ctx context.Context, main *record.Record) error {
	p.Plan.Backdrop = true
	rec, err := record.Open(p.Plan, record.Outputs{Part: p.Shown})
	if err != nil {
		return err
	}
	r, err := rec.Close(p.Engine.Run(ctx, rec))
	var found results.Measurements
	for _, why := range rec.Summary().Why {
		switch {
		case why.Kind == results.CheckFailed:
		case why.Kind == results.Interrupted:
			found.Doubts = append(found.Doubts, results.Reason{Kind: why.Kind, Text: "The run was interrupted."})
		case why.Kind == results.CheckNotExercised && (why.Check == results.SlotsComeBack || why.Check == results.DeadlinesAreKept) && !p.ours:
			// A running relay need not have a cap, or a deadline, that the probe can reach.
		default:
			why.Part, why.Text = p.Name(), p.title+": "+why.Text
			found.Doubts = append(found.Doubts, why)
		}
	}
	if rec.Summary().Verdict == results.Inconclusive && len(found.Doubts) == 0 {
		p.Shown.Amend(func(e *results.CommandPart) { e.Verdict = results.NotExercised })
	}
	if r != nil {
		p.summary.Store(&r.Summary)
		found.Cells, found.Evidence = r.Measurements.Cells, map[results.CheckName]results.Evidence{}
		found.RefusalCells = r.Measurements.RefusalCells
		for _, c := range r.Summary.Checks {
			found.Evidence[c.Name] = p.evidence(c, r.Measurements.Evidence[c.Name])
		}
	}
	main.Add(found)
	return err
}

// evidence is what the main run takes over of one check. A part's slowness has been set against its own health, and so counts as proven.
func (p *Part) evidence(c results.Check, all results.Evidence) (e results.Evidence) {
	if p.Scenario.Requires(c.Name) {
		e.Seen, e.Notes = all.Seen, all.Notes
	}
	if c.Verdict != results.Fail {
		return e
	}
	// A check that failed on a share or a percentile has no violation of its own, and the main run's samples would dilute it.
	e.Violations, e.Provoked, e.Cells = c.Violations, all.Provoked, all.Cells
	if !c.Provoked {
		e.Violations = max(e.Violations, e.Provoked+1)
	}
	witnesses := c.Witnesses
	if c.Violations == 0 {
		witnesses = []results.Witness{{What: c.Detail}}
	}
	for _, w := range witnesses {
		w.Part, w.What = p.Name(), p.Name()+", "+w.What
		e.Witnesses = append(e.Witnesses, w)
	}
	return e
}

// trySecondInstance has the relay of the part with presence off started once more, as one of several. It returns that promise's line.
func (s *Suite) trySecondInstance(ctx context.Context, main *record.Record) *atomic.Pointer[results.Promise] {
	line := new(atomic.Pointer[results.Promise])
	say := func(verdict results.Verdict, evidence string) {
		line.Store(&results.Promise{Name: "P9", Says: "A declared second instance will not start.", Verdict: verdict, Evidence: evidence})
	}
	part := s.withPresenceOff()
	if part == nil {
		say(results.NotExercised, needsOurOwn)
		return line
	}
	sockets, onSockets := part.Engine.(*conduct.Sockets)
	if !onSockets {
		say(results.NotExercised, "virtual time starts no process")
		return line
	}
	say(results.NotExercised, "the run ended before it was probed")
	sockets.Afterwards = func(t *stack.Target) {
		switch refused, evidence, err := t.RefusesSecondInstance(ctx); {
		case err != nil:
			main.Doubt(results.Untested, fmt.Sprintf("The second instance could not be probed: %v.", err))
			say(results.Inconclusive, err.Error())
		case refused:
			say(results.Pass, evidence)
		default:
			// Devices on the other instance would be shown as offline, with nothing to say that presence is unavailable.
			broken := results.Evidence{Violations: 1, Witnesses: []results.Witness{{What: evidence}}}
			main.Add(results.Measurements{Evidence: map[results.CheckName]results.Evidence{results.UnavailableIsApart: broken}})
			say(results.Fail, evidence)
		}
	}
	return line
}

func (s *Suite) withPresenceOff() *Part {
	for _, p := range s.Parts {
		if !p.Scenario.Relay.Presence {
			return p
		}
	}
	return nil
}
