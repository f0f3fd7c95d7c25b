package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// NotesID is the ID of the aside that has a run's notes, which are the same for each of its repeats.
const NotesID = "notes"

// OfRun is the answer of one run.
func OfRun(s results.Summary) Answer {
	a := Answer{
		Name: s.Scenario, Verdict: s.Verdict, Qualifier: qualifier(s), Modelled: s.Modelled(), Headline: headline(s),
		About:     []string{fmt.Sprintf("%s: %s devices for %g s against %s, seed %d", s.Scenario, words.Count(s.Devices), s.Duration, s.Target, s.Seed)},
		Diagnosis: s.Diagnosis, Reasons: s.Reasons, Suite: "wealdsim " + s.Scenario,
	}
	if s.Modelled() {
		a.Suite += " (modelled)"
	}
	if settings := s.Settings(); len(settings) > 0 {
		a.About = append(a.About, "Relay settings: "+strings.Join(settings, " "))
	}
	if s.NotMade {
		a.AddParts(s.Parts)
		return a
	}
	a.Margin = tightest("Tightest margin", s)
	checks := a.judge(s)
	if len(s.Promises) > 0 {
		checks.Medium = PagesOnly
		a.Blocks = []Block{promises(s), checks, ledger(s.Ledger)}
	} else {
		a.Blocks = []Block{checks, margins(s), ledger(s.Ledger), latencies(s), figures(s), events(s), Files(s)}
		a.Findings = upkeep(s)
	}
	a.AddParts(s.Parts)
	a.Blocks = append(a.Blocks, grid(s.Cells), refusals(s.RefusalCells), upgrade(s.Upgrade), copies(s), compaction(s.Compaction))
	for i := range a.Blocks {
		a.Blocks[i].Modelled = s.Modelled()
	}
	a.Blocks = append(a.Blocks, witnesses(s.Checks)...)
	for i, b := range a.Blocks {
		a.Blocks[i].Keep = cmp.Or(b.Keep, Nothing) // the reasons say what failed
	}
	a.Asides = []Block{{ID: NotesID, Title: "Notes", Lines: s.Notes}}
	if excuses := s.Excuses(); excuses != "" {
		a.Asides = append(a.Asides, Block{ID: "excused", Lines: []string{excuses}, Keep: Nothing})
	}
	if carried, _ := Failed(s); len(carried) > 0 {
		line := "Still failing, as allowed: " + strings.ReplaceAll(strings.Trim(fmt.Sprint(carried), "[]"), " ", ", ") + "."
		a.Asides = append(a.Asides, Block{Lines: []string{line}, Medium: TerminalOnly})
	}
	remarks := Block{ID: "remarks", Title: "Also seen", Lines: s.Remarks, Keep: Trouble}
	if s.Diagnosis != nil {
		remarks.Keep = Nothing // the diagnosis needs the room
	}
	a.Asides = append(a.Asides, remarks)
	return a
}

func qualifier(s results.Summary) (text string) {
	if s.Partial {
		text += " (partial)"
	}
	if s.Modelled() {
		text += " (modelled; digest " + s.Digest + ")"
	}
	if s.Failure != "" {
		text += ": " + s.Failure.Words()
	}
	return text
}

// Failed names the checks that failed: those that were allowed to, and the rest.
func Failed(s results.Summary) (carried, broken []results.CheckName) {
	for _, c := range s.Checks {
		switch {
		case c.Verdict != results.Fail:
		case c.Allowed:
			carried = append(carried, c.Name)
		default:
			broken = append(broken, c.Name)
		}
	}
	return carried, broken
}

func headline(s results.Summary) (text string) {
	switch carried, broken := Failed(s); {
	case len(s.Promises) > 0 && len(broken) > 0:
		return brokenPromises(broken)
	case s.Diagnosis != nil:
		text = s.Diagnosis.What
	case s.Verdict == results.Pass && len(carried) > 0:
		text = "Nothing failed but what was allowed to."
	case s.Verdict == results.Pass:
		text = "The relay passed every check that this run required."
	case s.Verdict != results.Fail:
		text = "This run cannot say whether the relay keeps its promises."
	case len(broken) == 0:
		text = "The run went past a limit that its scenario sets."
	case len(broken) == 1:
		text = "The relay failed a check."
	default:
		text = fmt.Sprintf("The relay failed %d checks.", len(broken))
	}
	if s.Failure != "" {
		text = words.Capital(s.Failure.Words()) + ". " + text
	}
	return text
}

// verdictCell does not let a failure that was allowed look like one that decided the run.
func verdictCell(v results.Verdict, allowed bool) Cell {
	if v == results.Fail && allowed {
		return Cell{Text: "fail (allowed)", Mark: results.Inconclusive}
	}
	return Cell{Text: string(v), Mark: v}
}

const strictNote = "† stricter than the published promises"

// Idle reports whether a check was neither required nor exercised.
func Idle(c results.Check) bool { return c.Verdict == results.NotExercised && !c.Required }

// judge adds a case for each check and threshold, and returns them as one table with the failures first.
func (a *Answer) judge(s results.Summary) Block {
	b := Block{ID: "checks", Title: "Checks", Head: []string{"Check", "Verdict", "Evidence"}, Prose: true}
	for _, c := range s.Checks {
		a.Cases = append(a.Cases, checkCase(c))
		name := string(c.Name)
		if Idle(c) {
			continue
		} else if c.Strict {
			name, b.Note = name+" †", strictNote
		}
		b.Rows = append(b.Rows, Row{{Text: name}, verdictCell(c.Verdict, c.Allowed), {Text: c.Detail, Hint: "Rule: " + c.Rule}})
	}
	for _, t := range s.Thresholds {
		a.Cases = append(a.Cases, Case{Name: t.Figure + " " + t.Limit, Verdict: t.Verdict, Message: "was " + t.Value})
		b.Rows = append(b.Rows, Row{{Text: t.Figure}, verdictCell(t.Verdict, false), {Text: t.Value + "; must be " + t.Limit}})
	}
	slices.SortStableFunc(b.Rows, func(x, y Row) int { return Urgency(y.Worst()) - Urgency(x.Worst()) })
	return b
}

func checkCase(c results.Check) Case {
	one := Case{Name: string(c.Name), Verdict: c.Verdict, Message: string(c.Verdict) + ": " + c.Detail}
	for _, witness := range c.Witnesses {
		one.Body += witness.String() + "\n"
	}
	switch {
	case c.Verdict == results.Pass:
	case c.Verdict == results.Fail && c.Allowed:
		one.Verdict, one.Message = results.NotExercised, "fails, as allowed: "+c.Detail
	case c.Verdict == results.Fail:
		one.Message = c.Detail
	case c.Required:
		one.Verdict = results.Inconclusive
	default:
		one.Verdict = results.NotExercised
	}
	return one
}

func promises(s results.Summary) Block {
	b := Block{ID: "promises", Title: "Promises", Head: []string{"Promise", "Check", "Verdict", "Evidence"}, Prose: true, Note: strictNote, Keep: Trouble}
	for _, p := range s.Promises {
		allowed := slices.ContainsFunc(s.Checks, func(c results.Check) bool { return c.Name == p.Check && c.Allowed })
		b.Rows = append(b.Rows, Row{{Text: fmt.Sprintf("%-3s %s", p.Name, p.Says)}, {Text: string(p.Check)}, verdictCell(p.Verdict, allowed), {Text: p.Evidence}})
	}
	slices.SortStableFunc(b.Rows, func(x, y Row) int { return Urgency(y.Worst()) - Urgency(x.Worst()) })
	return b
}

// LedgerColumns is the sentence that goes with a ledger wherever one is shown.
const LedgerColumns = "Each debt ends as paid (intact, in order and in time), late (after the service level), " +
	"released (for a cause that touched that device) or broken, and an arrival that pays no debt is unowed."

func ledger(l results.Ledger) Block {
	b := Block{ID: "ledger", Title: "What the relay owed", Head: []string{"Ledger", "Owed", "Paid", "Late", "Released", "Broken", "Unowed"}, Note: LedgerColumns}
	plain := func(n int64) Cell { return Cell{Text: words.Count(n)} }
	alarming := func(n int64) Cell {
		return Cell{Text: words.Count(n), Mark: map[bool]results.Verdict{true: results.Fail}[n != 0]}
	}
	for _, d := range l.Debts() {
		n := l[d.Debt]
		b.Rows = append(b.Rows, Row{
			{Text: string(d.Debt), Hint: d.Means}, plain(n.Owed), plain(n.Paid), alarming(n.Late), plain(n.Released), alarming(n.Broken), plain(n.Unowed),
		})
	}
	return b
}

// events has a row for each fault, and for each other event that has a name or figures of its own.
func events(s results.Summary) Block {
	b := Block{ID: "faults", Title: "Faults", Prose: true}
	for _, e := range s.Events {
		if account := Account(e); account != "" {
			b.Add(fmt.Sprintf("%s at %.4g s", e.Label, e.Start), account)
		}
		if e.Name != "" || e.Window != nil {
			b.Title = "Events"
		}
	}
	return b
}

func grid(cells []results.Cell) Block {
	floods, actions, rows := Grid(cells)
	b := Block{Head: []string{"Meanwhile"}, Prose: true, Medium: TerminalOnly}
	for _, flood := range floods {
		b.Head = append(b.Head, "Queue full of "+flood)
	}
	for i, action := range actions {
		texts := []string{cmp.Or(action, "nothing")}
		for _, c := range rows[i] {
			texts = append(texts, c.Outcome())
		}
		b.Add(texts...)
	}
	return b
}

func upgrade(u *results.Upgrade) Block {
	b := Block{Title: "Upgrade", Prose: true}
	if u == nil {
		return b
	}
	for _, row := range u.Rows() {
		b.Add(row...)
	}
	if len(u.Migrations) > 0 {
		b.Add("migrations applied", strings.Join(u.Migrations, ", "))
	}
	return b
}

func witnesses(checks []results.Check) (all []Block) {
	for _, c := range checks {
		if c.Verdict != results.Fail || len(c.Witnesses) == 0 || len(c.Witnesses[0].Frames) == 0 {
			continue
		}
		b := Block{Lines: []string{fmt.Sprintf("Witness for %s, %s", c.Name, c.Witnesses[0])}, Medium: TerminalOnly}
		for _, f := range c.Witnesses[0].Frames {
			b.Add(fmt.Sprintf("%8.3f s", f.At), f.Device, f.What)
		}
		all = append(all, b)
	}
	return all
}
