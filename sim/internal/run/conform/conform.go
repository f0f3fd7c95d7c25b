// Package conform probes each published promise of a relay, and lists the outcomes in a table.
package conform

import (
	"context"
	"fmt"
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/check"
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

// Run makes the side runs, and then the main one into rec.
func (s Suite) Run(ctx context.Context, rec *record.Record, engine conduct.Runner) error {
	const running = "only a relay that wealdsim starts can be started again"
	off := results.Promise{Name: "P9", Verdict: results.NotExercised, Evidence: running}
	second := off
	off.Says, second.Says = "With presence off, every beat is refused.", "A declared second instance will not start."
	if s.PresenceOff != nil {
		second.Evidence = "virtual time starts no process"
		if sockets, ok := s.PresenceOff.Engine.(*conduct.Sockets); ok {
			sockets.Afterwards = func(t *stack.Target) { second.Verdict, second.Evidence = probeSecondInstance(ctx, t, rec) }
		}
		r, err := s.PresenceOff.run(ctx, rec, "With presence off: ")
		if err != nil {
			return err
		}
		c := check.Judge(results.UnavailableIsApart, r.Measurements)
		off.Check, off.Verdict, off.Evidence = c.Name, c.Verdict, c.Detail
	}
	slots, err := s.Slots.exercise(ctx, rec, results.SlotsComeBack, "With the relay full: ")
	if err != nil {
		return err
	}
	history, err := s.History.exercise(ctx, rec, results.HistoryIsKept, "With a history: ")
	if err != nil {
		return err
	}
	if s.History == nil {
		history = "it needs a relay that wealdsim starts, --database-url, or groups that earlier runs with --key have used"
	}
	rec.Annotate(func(r *results.Result) {
		for name, detail := range map[results.CheckName]string{results.SlotsComeBack: slots, results.HistoryIsKept: history} {
			if c := &r.Summary.Checks[slices.Index(results.CheckNames(), name)]; c.Verdict == results.NotExercised {
				c.Detail = detail
			}
		}
		r.Summary.Promises = promises(&r.Summary, off, second)
		if s.OneWorkspace {
			r.Summary.Promises = withOutOfReach(r.Summary.Promises)
		}
	})
	return engine.Run(ctx, rec)
}

// exercise makes the side run, if there is one, and credits the main run with its evidence for one check. It returns that check's detail.
func (s *Side) exercise(ctx context.Context, main *record.Record, name results.CheckName, doubtBegins string) (string, error) {
	if s == nil {
		return "", nil
	}
	r, err := s.run(ctx, main, doubtBegins)
	if err != nil {
		return "", err
	}
	e := r.Measurements.Evidence[name]
	addEvidence(main, name, results.Evidence{Seen: e.Seen, Notes: e.Notes, Doubts: e.Doubts})
	return check.Judge(name, r.Measurements).Detail, nil
}

// run makes the side run, and copies its violations to the main run's record. If it is inconclusive, it adds a doubt that starts with doubtBegins.
func (s *Side) run(ctx context.Context, main *record.Record, doubtBegins string) (*results.Result, error) {
	rec, err := record.Open(s.Plan, record.Outputs{Board: main.Board()})
	if err != nil {
		return nil, err
	}
	r, err := rec.Close(s.Engine.Run(ctx, rec))
	if err != nil {
		main.Clues.Running, main.Clues.FromFile, main.Clues.Logs = rec.Clues.Running, rec.Clues.FromFile, rec.Clues.Logs
		main.Clues.Ended, main.Clues.Interrupted, main.Summary().Target = rec.Clues.Ended, rec.Clues.Interrupted, rec.Summary().Target
		return nil, err
	}
	for name, e := range r.Measurements.Evidence {
		// Only violations are carried over, since the main run must exercise each check by itself.
		addEvidence(main, name, results.Evidence{Violations: e.Violations, Witnesses: e.Witnesses})
	}
	if r.Summary.Verdict == results.Inconclusive {
		main.Doubt(doubtBegins + r.Summary.Reasons[0])
	}
	return r, nil
}

func probeSecondInstance(ctx context.Context, t *stack.Target, main *record.Record) (results.Verdict, string) {
	refused, evidence, err := t.RefusesSecondInstance(ctx)
	switch {
	case err != nil:
		main.Doubt(fmt.Sprintf("The second instance could not be probed: %v.", err))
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
