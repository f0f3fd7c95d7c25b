package compare

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wealdsim/internal/terminal"
	"wealdsim/results"
)

var verdictOfStanding = map[Standing]results.Verdict{
	Keeps: results.Pass, Breaks: results.Fail, BreaksProvoked: results.Fail, InDoubt: results.Inconclusive, Untried: results.NotExercised,
}

// conformed is a run with one check, which has those cells.
func conformed(check Standing, cells ...Standing) Conformance {
	const name = results.RefusalKeepsOpen
	s := results.Summary{
		Checks:   []results.Check{{Name: name, Verdict: verdictOfStanding[check], Detail: "<img> @all | [x](y)"}},
		Promises: []results.Promise{{Name: "P7", Check: name, Verdict: verdictOfStanding[check]}},
	}
	for i, cell := range cells {
		among := []string{"beats", "media", "beats"}[i]
		s.Cells = append(s.Cells, results.Cell{Among: among, Meanwhile: "send-beat", Check: name, Verdict: verdictOfStanding[cell]})
	}
	s.Checks[0].Provoked = check == BreaksProvoked
	return Conformance{Result: &results.Result{Summary: s}}
}

func TestEveryPairOfStandings(t *testing.T) {
	columns := []Standing{Keeps, BreaksProvoked, Breaks, InDoubt, Untried}
	for base, row := range map[Standing][]Shift{
		Keeps:          {Kept, Lost, Lost, Unproven, Unproven},
		BreaksProvoked: {Gained, Shared, Lost, Unproven, Unproven},
		Breaks:         {Gained, Shared, Shared, Untested, Untested},
		InDoubt:        {NewlyShown, Unproven, Unproven, Unproven, Unproven},
		Untried:        {NewlyShown, Lost, Lost, Unproven, Untested},
	} {
		for i, want := range row {
			verdict, bad := map[Shift]results.Verdict{Lost: results.Fail, Unproven: results.Inconclusive}[want]
			if !bad {
				verdict = results.Pass
			}
			p := ComparePromises(conformed(base), conformed(columns[i]))
			if len(p.Changes) != 1 || p.Changes[0].Shift != want || p.Verdict != verdict {
				t.Errorf("%s, then %s: %+v, want %s", base, columns[i], p, want)
			}
		}
	}
}

func TestCellsAndWholeRuns(t *testing.T) {
	edited := func(c Conformance, edit func(*results.Result)) Conformance {
		edit(c.Result)
		return c
	}
	provoked := func(cells ...Standing) Conformance { return conformed(BreaksProvoked, cells...) }
	second := func(v results.Verdict, check results.CheckName) Conformance {
		return edited(conformed(Keeps), func(r *results.Result) {
			r.Summary.Promises = append(r.Summary.Promises, results.Promise{Name: "P9", Check: check, Verdict: v})
		})
	}
	partial := edited(conformed(Keeps), func(r *results.Result) { r.Summary.Partial = true })
	behind := edited(conformed(Keeps), func(r *results.Result) { r.Summary.SetReasons(results.Reason{Kind: results.GeneratorBehind}) })
	failing := edited(provoked(), func(r *results.Result) {
		r.Summary.SetReasons(results.Reason{Kind: results.CheckFailed, Check: results.RefusalKeepsOpen})
	})
	doubted := edited(provoked(), func(r *results.Result) {
		r.Measurements.Evidence = map[results.CheckName]results.Evidence{results.RefusalKeepsOpen: {Doubts: []string{"no answer"}}}
	})
	stopped := edited(conformed(Breaks), func(r *results.Result) { r.Summary.Partial = true })
	stopped.Err = errors.New("interrupted")
	notMade := Conformance{Err: errors.New("it did not start")}
	for name, c := range map[string]struct {
		base, changed Conformance
		want          results.Verdict
	}{
		"a shared cell":                    {provoked(Breaks, Keeps), provoked(Breaks, Keeps), results.Pass},
		"a shared failure is no doubt":     {failing, failing, results.Pass},
		"a new cell of a shared check":     {provoked(Breaks, Keeps), provoked(Breaks, Breaks), results.Fail},
		"one cell traded for another":      {provoked(Breaks, Keeps), provoked(Keeps, Breaks), results.Fail},
		"a cell's second probe":            {provoked(Breaks, Keeps, Keeps), provoked(Breaks, Keeps, Breaks), results.Fail},
		"a kept cell proves nothing":       {provoked(Breaks, Keeps), provoked(Breaks, Untried), results.Inconclusive},
		"a kept cell is missing":           {provoked(Breaks, Keeps), provoked(Breaks), results.Inconclusive},
		"the base's cell proved nothing":   {conformed(Untried, Untried), provoked(Breaks), results.Inconclusive},
		"and healthy devices are harmed":   {conformed(Untried, Untried), conformed(Breaks, Breaks), results.Fail},
		"healthy devices are in doubt":     {provoked(), doubted, results.Inconclusive},
		"a line with no check":             {second(results.Pass, ""), second(results.Fail, ""), results.Fail},
		"a line that its check does not":   {second(results.Pass, results.RefusalKeepsOpen), second(results.NotExercised, results.RefusalKeepsOpen), results.Inconclusive},
		"the new run is cut short":         {conformed(Keeps), partial, results.Inconclusive},
		"it is stopped after a loss":       {conformed(Keeps), stopped, results.Fail},
		"the base's run is cut short":      {partial, conformed(Keeps), results.Inconclusive},
		"the new run cannot be trusted":    {conformed(Keeps), behind, results.Inconclusive},
		"the base's run cannot be trusted": {behind, conformed(Keeps), results.Pass},
		"the new build does not start":     {conformed(Breaks), notMade, results.Inconclusive},
		"neither starts":                   {notMade, notMade, results.Inconclusive},
	} {
		if p := ComparePromises(c.base, c.changed); p.Verdict != c.want {
			t.Errorf("%s: %+v, want %s", name, p, c.want)
		}
	}
}

func TestOneCommentHoldsPromisesAndSpeed(t *testing.T) {
	lost := ComparePromises(conformed(BreaksProvoked, Breaks, Keeps), conformed(Breaks, Keeps, Breaks))
	for _, compared := range []bool{true, false} {
		dir, both := t.TempDir(), Combined{Promises: lost, SpeedErr: errors.New("interrupted")}
		want := map[string][]string{
			"comparison.md":   {"## wealdsim: fail. The new build loses 1 promise: refusal-keeps-connection.", "### Lost", "| full of media, then send-beat | keeps | **breaks** |", "### Gained"},
			"junit.xml":       {`failures="3"`, "refusal-keeps-connection: full of media, then send-beat"},
			"comparison.json": {"\n  \"verdict\": \"fail\"", `"shift": "gained"`},
		}
		if compared {
			both.SpeedErr, both.Compared = nil, &results.Comparison{
				Scenario: "steady", Verdict: results.Pass, Figures: []results.Figure{{Name: "ack.p50", Gates: true, Verdict: results.Same}},
			}
			for name := range want {
				want[name] = append(want[name], "ack.p50")
			}
		}
		if err := both.Save(dir); err != nil {
			t.Fatal(err)
		}
		for name, texts := range want {
			got, _ := os.ReadFile(filepath.Join(dir, name))
			for _, text := range texts {
				if !bytes.Contains(got, []byte(text)) {
					t.Errorf("%s lacks %q:\n%s", name, text, got)
				}
			}
			if name == "comparison.md" && (bytes.Contains(got, []byte("<img>")) || bytes.Contains(got, []byte("@all"))) {
				t.Errorf("a relay's text became markup:\n%s", got)
			}
		}
		var shown strings.Builder
		if terminal.Answer(&shown, both.Answer()); !strings.Contains(shown.String(), "FAIL\nThe new build loses 1 promise") {
			t.Error(shown.String())
		}
	}
}

func TestAnInterruptedComparisonSaysWhatItHadFound(t *testing.T) {
	cut := conformed(Breaks, Breaks, Keeps)
	cut.Result.Summary.Partial = true
	a := Combined{Promises: ComparePromises(cut, Conformance{Err: errors.New("interrupted")}), SpeedErr: errors.New("interrupted")}.Answer()
	if a.Verdict != results.Inconclusive || !strings.Contains(a.Headline, "By then the base build had broken refusal-keeps-connection.") || len(a.Reasons) != 3 {
		t.Errorf("%s %s\n%q", a.Verdict, a.Headline, a.Reasons)
	}
}

func TestANewFaultInACheckThatBothBreakIsLost(t *testing.T) {
	with := func(cells ...string) Conformance {
		c := conformed(BreaksProvoked)
		check := &c.Result.Summary.Checks[0]
		for _, cell := range cells {
			check.Faults = append(check.Faults, check.Name.In(cell))
		}
		return c
	}
	one, two := with("envelopes/quiet"), with("envelopes/quiet", "beats/receive-envelope")
	if p := ComparePromises(one, two); p.Verdict != results.Fail || !strings.Contains(p.with(Lost)[0].Detail, "beats/receive-envelope") {
		t.Errorf("%+v", p)
	}
	if p := ComparePromises(two, one); p.Verdict != results.Pass {
		t.Errorf("%+v", p)
	}
}

func TestANewFailureInTheTableOfRefusalsIsLostBesideAnOldOne(t *testing.T) {
	failing := func(second results.Verdict) Conformance {
		c := conformed(BreaksProvoked)
		c.Result.Summary.RefusalCells = []results.RefusalCell{
			{Name: "old", Check: results.RefusalKeepsOpen, Verdict: results.Fail}, {Name: "new", Check: results.RefusalKeepsOpen, Verdict: second},
		}
		return c
	}
	p := ComparePromises(failing(results.Pass), failing(results.Fail))
	if lost := p.with(Lost); p.Verdict != results.Fail || len(lost) != 1 || lost[0].Cell != "new" {
		t.Errorf("%+v", p)
	}
}
