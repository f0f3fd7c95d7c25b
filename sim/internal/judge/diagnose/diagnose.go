// Package diagnose says what gave out in a run that did not pass, what shows it, and what to try. It does no I/O.
// The causes are the rows of one table, in table.go.
package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/cause"
)

// Clues are what is known of a run beside its result. Each may be missing.
type Clues struct {
	Scenario scenarios.Scenario
	// Workspaces is how many the run had.
	Workspaces int
	// Command is the command line that made the run, without its secrets and its --out, and Folder is where the result is.
	Command, Folder string
	// FixedScenario says that Command takes no flags that change the scenario.
	FixedScenario bool
	// Running says that the relay was not started by the run, so that its settings cannot be changed from here.
	Running bool
	// FromFile are the relay's settings that came from a file, which the environment does not override.
	FromFile map[string]string
	// Pinned is how many cores the relay was held to, or 0 if it shared the machine.
	Pinned int
	// Logs are those of the processes that the run started, by the name of their file.
	Logs map[string]string
	// Signs are those that were seen in the stack. The devices' own are in the result.
	Signs results.Signs
	// Ended is how one of those processes ended by itself, and Failure why the run could not be made.
	Ended, Failure error
	// Interrupted says that the user stopped the run.
	Interrupted bool
}

// inquiry is one run under diagnosis.
type inquiry struct {
	Clues
	*results.Result
	counters map[results.Counter]int64
	// all is the load or, if that never began, the time spent connecting. in is the part of it in which shortages are looked for.
	all, in Stretch
	// shortages are those rows of the table. A row's test cannot name the table, since Go forbids a cycle of initialisation.
	shortages []row
}

// finding is what a row's test saw. Its Candidates are the other causes that fit. Where it has no What or Try, the row's are used.
type finding = results.Diagnosis

// Of diagnoses a run that did not pass.
func Of(r *results.Result, clues Clues) results.Diagnosis {
	q := inquiry{Clues: clues, Result: r, counters: r.Summary.Counters, all: Loaded(r)}
	if r.Summary.NotMade {
		q.all.Points = r.Series.Points
	}
	q.Signs = nil
	q.Signs.Add(clues.Signs)
	q.Signs.Add(r.Measurements.Signs)
	q.shortages = slices.DeleteFunc(slices.Clone(table), func(r row) bool { return !r.shortage })
	q.in = q.tightest()
	return q.conclude(q.firstFit(table))
}

// firstFit returns the first of those rows that fits, and what its test saw, which is nil if none fits.
func (q inquiry) firstFit(rows []row) (row, *finding) {
	for _, r := range rows {
		if r.ruledOut != nil && r.ruledOut(q) {
			continue
		}
		if d := r.shows(q); d != nil {
			d.Cause = r.cause
			return r, d
		}
	}
	return row{}, nil
}

// conclude makes a diagnosis of a row and its finding.
func (q inquiry) conclude(r row, d *finding) results.Diagnosis {
	if r.shortage {
		d.At = q.onset(r.cause)
	}
	if d.Evidence = q.evidence(r, d.Evidence); r.repeat {
		d.Command = cmp.Or(d.Command, q.Command)
	} else if d.Command == q.Command {
		d.Command = ""
	}
	if len(d.Candidates) > 0 && d.Cause != results.ByUnknown {
		d.Cause, d.Candidates = results.ByUnknown, slices.Insert(d.Candidates, 0, r.cause)
		var names []string
		for _, c := range d.Candidates {
			names = append(names, string(c))
		}
		d.What, d.Try = "The evidence fits "+strings.Join(names, " or ")+".", strings.TrimSpace(r.decide+" "+d.Try)
	}
	d.What, d.Try = cmp.Or(d.What, r.what), cmp.Or(d.Try, r.try)
	if e := q.slowEvent(); e != nil {
		d.Event = e.Label
		d.What += fmt.Sprintf(" Devices were slow only around the event %q, at %.4g s.", cmp.Or(e.Label, e.Kind), e.Start)
	}
	return *d
}

// evidence adds to what a row's test saw the CPU in use, the verdict's reason and the attempts to connect that failed.
func (q inquiry) evidence(r row, seen string) string {
	clauses, attempts := []string{seen}, cause.List(q.counters)
	if r.shortage {
		clauses = append(clauses, q.cores(q.in).String())
	}
	if !r.alone || seen == "" {
		if reason := q.reason(); !strings.Contains(reason, words.Clause(seen)) || seen == "" {
			clauses = append(clauses, reason)
		} else {
			clauses[0] = reason
		}
		if _, listsThem := errors.AsType[*cause.Stuck](q.Failure); listsThem {
			attempts = ""
		}
	}
	if attempts != "" {
		clauses = append(clauses, "of the attempts to connect, "+attempts)
	}
	return sentence(strings.Join(slices.DeleteFunc(clauses, func(c string) bool { return c == "" }), "; "))
}

func sentence(text string) string { return words.Capital(strings.TrimSuffix(text, ".")) + "." }

// when returns the finding if it fits, and otherwise nil.
func when(fits bool, d finding) *finding {
	if !fits {
		return nil
	}
	return &d
}
