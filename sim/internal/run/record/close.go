package record

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/judge/diagnose"
	"wealdsim/sim/internal/judge/verdict"
)

// AwaitScrape gives Prometheus time to read the run's final figures, if they are served.
func (r *Record) AwaitScrape(ctx context.Context) {
	if r.live.AwaitScrape(ctx) {
		r.Note("Nothing scraped --metrics-listen after the run had ended, so Prometheus lacks its final figures.")
	}
}

// Close diagnoses the run, finishes the outputs and joins their errors to the run's own.
// The result is nil if the run could not be made. The folder then says why.
func (r *Record) Close(err error) (*results.Result, error) {
	r.live.Close()
	acksErr := r.acks.close(r.started)
	s := &r.result.Summary
	if s.Verdict == "" && err != nil {
		r.abandon(err)
	}
	err = errors.Join(err, acksErr)
	if r.folder != nil {
		err = errors.Join(err, r.folder.Complete(&r.result), r.writeLogs())
	} else {
		r.result.Scenario = r.Plan.Scenario.YAML()
	}
	verdict.DescribeTolls(&r.result, r.Plan.Scenario)
	verdict.DescribeCopies(&r.result)
	verdict.Scale(s, r.Plan.Scenario)
	if s.Verdict != results.Pass {
		r.Clues.Scenario, r.Clues.Workspaces = r.Plan.Scenario, len(r.Plan.Workspaces)
		s.Diagnosis = new(diagnose.Of(&r.result, r.Clues))
	}
	if r.part != nil {
		r.part.End(*s)
		s.Parts = r.part.Family()
	}
	if r.folder != nil {
		r.write()
		err = errors.Join(err, r.failure, r.folder.Close())
	}
	if s.NotMade {
		return nil, err
	}
	return &r.result, err
}

// abandon makes the result of a run whose load never began, from what had been added to the record.
// If that proves a violation, the run has failed. Otherwise it could not be made.
func (r *Record) abandon(why error) {
	r.started, r.Clues.Failure = true, why
	r.Flush()
	s, kind := &r.result.Summary, cause.KindOf(why, results.NotMade)
	if r.Clues.Interrupted {
		kind = results.Interrupted
	}
	text := strings.TrimRight(words.Plain(why.Error()), ".") + "."
	if r.takeAdded(); verdict.Proven(r.added, r.Plan) {
		r.Save(results.Measurements{}, &results.Reason{Kind: kind, Text: "The run was cut short: " + text})
		return
	}
	s.Verdict, s.Partial, s.NotMade = results.Inconclusive, true, true
	s.SetReasons(results.Reason{Kind: kind, Text: "The run could not be made: " + text})
	r.result.Measurements = r.added
	verdict.Describe(&r.result, r.Plan)
	s.Checks, s.Events, s.Excused = []results.Check{}, nil, map[results.Excuse]int64{}
}

func (r *Record) writeLogs() (err error) {
	for name, text := range r.Clues.Logs {
		err = errors.Join(err, os.WriteFile(filepath.Join(r.Clues.Folder, name), []byte(text), 0o644))
	}
	return err
}
