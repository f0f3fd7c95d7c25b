package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// Conformance is one build's run of the promises.
type Conformance struct {
	// Result is nil if the run could not be made. Err is what kept it from starting or from ending.
	Result *results.Result
	Err    error
}

// Standing is how one build did on one promise, or in one cell of the probe table.
type Standing string

// The standings.
const (
	Keeps          Standing = "keeps"
	Breaks         Standing = "breaks"
	BreaksProvoked Standing = "breaks when provoked"
	InDoubt        Standing = "inconclusive"
	Untried        Standing = "not exercised"
)

func (s Standing) broken() bool { return s == Breaks || s == BreaksProvoked }

// Shift is what became of a promise between the base and the new build.
type Shift string

// The shifts. Lost fails the comparison, and Unproven makes it inconclusive.
const (
	Lost       Shift = "lost"
	Unproven   Shift = "unproven"
	Gained     Shift = "gained"
	NewlyShown Shift = "kept, and unproven on the base"
	Shared     Shift = "broken in both"
	Untested   Shift = "not tested"
	Kept       Shift = "kept"
)

// PromiseChange is one promise, or one cell of the probe table, on both builds.
type PromiseChange struct {
	// Promise is the name of a check, or the words of a promise that has no check of its own.
	Promise string `json:"promise"`
	// Cell is empty for the promise as a whole.
	Cell  string   `json:"cell,omitempty"`
	Base  Standing `json:"base"`
	New   Standing `json:"new"`
	Shift Shift    `json:"shift"`
	// Detail is what was seen on the build that did not keep it, or on the new one if neither did.
	Detail string `json:"detail,omitempty"`
}

// Promises is what the new build has gained and lost.
type Promises struct {
	Verdict results.Verdict `json:"verdict"`
	// Doubts are reasons not to trust a run as a whole, and keep the verdict from being a pass. Warnings decide nothing.
	Doubts   []string        `json:"doubts,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
	Changes  []PromiseChange `json:"changes"`

	// unfinished says that either run was cut short. broken then has a clause for each build that had broken promises by then.
	unfinished bool
	broken     []string
}

// ComparePromises holds the new build to every promise and every cell that the base keeps.
func ComparePromises(base, changed Conformance) *Promises {
	p := &Promises{Verdict: results.Pass, Doubts: slices.Concat(base.unfinished("base"), changed.unfinished("new"))}
	if p.unfinished = len(p.Doubts) > 0; p.unfinished {
		p.broken = slices.Concat(base.broken("base"), changed.broken("new"))
	} else {
		// A doubt about a run is about its passes, and a false pass of the base can hide no loss.
		p.Doubts, p.Warnings = changed.doubts("new"), base.doubts("base")
	}
	before, after := base.findings(), changed.findings()
	var subjects []subject
	for _, f := range slices.Concat(before, after) {
		if !slices.Contains(subjects, f.subject) {
			subjects = append(subjects, f.subject)
		}
	}
	for _, s := range subjects {
		b, n := base.find(before, s), changed.find(after, s)
		if s.partOf != "" && b.standing == base.find(before, subject{promise: s.partOf}).plain() &&
			n.standing == changed.find(after, subject{promise: s.partOf}).plain() {
			continue // this line of the table only repeats its check
		}
		c := PromiseChange{Promise: s.promise, Cell: s.cell, Base: b.standing, New: n.standing, Shift: shift(b, n)}
		if n.standing != Keeps {
			c.Detail = n.detail
		} else if b.standing != Keeps {
			c.Detail = b.detail
		}
		if fresh := results.Allowances(b.faults).Lacking(n.faults); len(b.faults) > 0 && len(fresh) > 0 {
			c.Detail = "it also breaks as " + strings.ReplaceAll(results.Allowances(fresh).String(), ",", ", ")
		}
		if c.Shift == Unproven && n.standing.broken() {
			c.Detail = strings.Join(append([]string{c.Detail}, n.doubts...), "; ")
		}
		p.Changes = append(p.Changes, c)
	}
	switch {
	case len(p.with(Lost)) > 0:
		p.Verdict = results.Fail
	case len(p.with(Unproven)) > 0 || len(p.Doubts) > 0:
		p.Verdict = results.Inconclusive
	}
	return p
}

func (p *Promises) with(s Shift) []PromiseChange {
	return slices.DeleteFunc(slices.Clone(p.Changes), func(c PromiseChange) bool { return c.Shift != s })
}

func shift(base, changed promiseResult) Shift {
	switch b, n := base.standing, changed.standing; {
	case n == Keeps && b == Keeps:
		return Kept
	case n == Keeps && b.broken():
		return Gained
	case n == Keeps:
		return NewlyShown
	case b == Breaks && n.broken():
		return Shared
	case b == Breaks, b == Untried && n == Untried:
		return Untested
	case !n.broken(), b == InDoubt:
		return Unproven
	case b == BreaksProvoked && len(results.Allowances(base.faults).Lacking(changed.faults)) > 0:
		if base.spoiled {
			return Unproven
		}
	case b == BreaksProvoked && n == BreaksProvoked && len(changed.doubts) > 0:
		return Unproven // healthy devices may have been harmed too
	case b == BreaksProvoked && n == BreaksProvoked:
		return Shared
	case b == Untried && base.spoiled && (n == BreaksProvoked || changed.cell != ""):
		return Unproven // the base may have the same fault, in a probe that proved nothing
	}
	return Lost
}

// subject names a check, one of its cells, or a line of the conformance table. For a line, partOf is the check that it belongs to.
type subject struct{ promise, cell, partOf string }

type promiseResult struct {
	subject
	standing Standing
	detail   string
	doubts   []string
	faults   []results.CheckName
	// spoiled marks a cell that proved nothing, and its check.
	spoiled bool
}

// plain is the standing as the conformance table has it, which does not tell a provoked failure from another.
func (f promiseResult) plain() Standing {
	if f.standing.broken() {
		return Breaks
	}
	return f.standing
}

func (c Conformance) whole() bool {
	return c.Result != nil && c.Err == nil && !c.Result.Summary.Partial
}

func (c Conformance) standing(v results.Verdict) Standing {
	switch {
	case v == results.Fail:
		return Breaks
	case v == results.Pass && c.whole():
		return Keeps
	case v == results.NotExercised && c.whole():
		return Untried
	}
	return InDoubt
}

func (c Conformance) find(all []promiseResult, s subject) promiseResult {
	if i := slices.IndexFunc(all, func(f promiseResult) bool { return f.subject == s }); i >= 0 {
		return all[i]
	}
	return promiseResult{subject: s, standing: c.standing(results.NotExercised), detail: "it was not probed"}
}

// findings lists each check with its cells below it, and then the lines of the conformance table.
func (c Conformance) findings() (all []promiseResult) {
	if c.Result == nil {
		return nil
	}
	s := c.Result.Summary
	for _, check := range s.Checks {
		f := promiseResult{subject: subject{promise: string(check.Name)}, standing: c.standing(check.Verdict), detail: check.Detail}
		if check.Provoked {
			f.standing, f.doubts, f.faults = BreaksProvoked, c.Result.Measurements.Evidence[check.Name].Doubts, check.Faults
			f.faults = append(slices.Clone(f.faults), check.Name.In(results.RaceCell)) // It is chance which build meets one.
		}
		cells := c.cells(check.Name)
		f.spoiled = slices.ContainsFunc(cells, func(cell promiseResult) bool { return cell.spoiled })
		all = append(append(all, f), cells...)
	}
	for _, p := range s.Promises {
		line := subject{promise: p.Name + ": " + p.Says, partOf: string(p.Check)}
		all = append(all, promiseResult{subject: line, standing: c.standing(p.Verdict), detail: p.Evidence})
	}
	return all
}

func (c Conformance) cells(check results.CheckName) (all []promiseResult) {
	times := map[string]int{}
	for _, cell := range c.Result.Summary.Cells {
		if cell.Check != check {
			continue
		}
		name := fmt.Sprintf("full of %s, then %s", cell.Among, cmp.Or(cell.Meanwhile, "nothing"))
		if times[name]++; times[name] > 1 {
			name += fmt.Sprintf(" (probe %d)", times[name])
		}
		all = append(all, promiseResult{
			subject: subject{promise: string(check), cell: name}, standing: c.standing(cell.Verdict), detail: cell.Detail,
			spoiled: cell.Verdict == results.NotExercised,
		})
	}
	for _, cell := range c.Result.Summary.RefusalCells {
		if cell.Check == check {
			all = append(all, promiseResult{
				subject: subject{promise: string(check), cell: cell.Name}, standing: c.standing(cell.Verdict), detail: cell.Detail,
				spoiled: cell.Verdict == results.NotExercised && !cell.Skipped,
			})
		}
	}
	return all
}

func (c Conformance) unfinished(side string) []string {
	switch {
	case c.whole():
		return nil
	case c.Err != nil:
		return []string{fmt.Sprintf("The promises could not be run to their end on the %s build: %v.", side, c.Err)}
	}
	return []string{fmt.Sprintf("The promises were not run to their end on the %s build.", side)}
}

// broken is a clause that names the checks which failed, if any did.
func (c Conformance) broken(side string) []string {
	var names []string
	for _, f := range c.findings() {
		if f.standing.broken() && f.cell == "" && slices.Contains(results.CheckNames(), results.CheckName(f.promise)) {
			names = append(names, f.promise)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the %s build had broken %s", side, words.List(names))}
}

// doubts are the reasons of a run's verdict that are about no single check.
func (c Conformance) doubts(side string) (all []string) {
	for _, reason := range c.Result.Summary.Why {
		if reason.Check == "" {
			all = append(all, fmt.Sprintf("On the %s build: %s", side, reason.Text))
		}
	}
	return all
}
