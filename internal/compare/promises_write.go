package compare

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"wealdsim/internal/display"
	"wealdsim/results"
)

// Combined is the verdict on both the promises and the speed of a build.
type Combined struct {
	Promises *Promises
	// Compared is nil if the speed was never compared.
	Compared *results.Comparison
	// SpeedErr is what kept the speed from being compared, if anything did.
	SpeedErr error
}

func (c Combined) speed() results.Verdict {
	if c.Compared == nil {
		return results.Inconclusive
	}
	return c.Compared.Verdict
}

// Verdict is the worse of the two.
func (c Combined) Verdict() results.Verdict {
	switch {
	case c.Promises.Verdict == results.Fail || c.speed() == results.Fail:
		return results.Fail
	case c.Promises.Verdict == results.Pass && c.speed() == results.Pass:
		return results.Pass
	}
	return results.Inconclusive
}

func (c Combined) headline() string {
	return fmt.Sprintf("%s (promises: %s; speed: %s)", c.Verdict(), c.Promises.Verdict, c.speed())
}

func (c Combined) doubts() []string {
	if c.SpeedErr == nil {
		return c.Promises.Doubts
	}
	return append(slices.Clone(c.Promises.Doubts), fmt.Sprintf("The comparison of speed was not finished: %v.", c.SpeedErr))
}

func (c PromiseChange) name() string {
	if c.Cell == "" {
		return c.Promise
	}
	return c.Promise + ": " + c.Cell
}

func (c PromiseChange) text() string {
	return fmt.Sprintf("%s (base: %s; new: %s)", c.Shift, c.Base, c.New)
}

// counts says how many promises and cells shifted each way.
func (p *Promises) counts() string {
	var promises, cells []string
	for _, s := range []Shift{Lost, Unproven, Gained, Shared, Untested, Kept} {
		all := p.with(s)
		n := len(all)
		whole := len(slices.DeleteFunc(all, func(c PromiseChange) bool { return c.Cell != "" }))
		promises, cells = append(promises, fmt.Sprintf("%d %s", whole, s)), append(cells, fmt.Sprintf("%d %s", n-whole, s))
	}
	return fmt.Sprintf("Promises: %s. Cells of the probe table: %s.", strings.Join(promises, ", "), strings.Join(cells, ", "))
}

// promiseSections are in the order in which they are shown. What both builds keep is only counted.
var promiseSections = []struct {
	shift Shift
	title string
	// folded marks what the change did not touch.
	folded bool
}{
	{Lost, "Lost", false}, {Unproven, "Unproven, and perhaps lost", false}, {Gained, "Gained", false},
	{NewlyShown, "Kept, and unproven on the base", true}, {Shared, "Broken in both", true}, {Untested, "Not tested on the new build", true},
}

// A shift that is not listed here is an error in JUnit.
var shiftVerdicts = map[Shift]results.Verdict{
	Lost: results.Fail, Kept: results.Pass, Gained: results.Pass, NewlyShown: results.Pass, Shared: results.NotExercised, Untested: results.NotExercised,
}

// Answer describes the promises, and then the speed.
func (c Combined) Answer() display.Answer {
	speed := display.Answer{Suite: "wealdsim compare"}
	if c.Compared != nil {
		speed = Answer(c.Compared)
		speed.About = append(speed.About, speed.Headline)
	}
	a := display.Answer{
		Name: "comparison", Verdict: c.Verdict(), Qualifier: strings.TrimPrefix(c.headline(), string(c.Verdict())), Headline: c.headline(), Leads: true,
		About: append(speed.About, c.Promises.counts()), Reasons: c.reasons(), Suite: speed.Suite, Cases: speed.Cases,
	}
	if c.Compared != nil && len(regressions(c.Compared)) > 0 {
		a.Headline += "; " + changeInWords(regressions(c.Compared)[0])
	}
	for _, s := range promiseSections {
		b := display.Block{Title: s.title, Head: []string{s.title, "Cell", "Base", "New", "Seen"}, Prose: true, Folded: s.folded}
		for _, change := range c.Promises.with(s.shift) {
			row := display.Cells(change.Promise, change.Cell, string(change.Base), string(change.New), change.Detail)
			b.Rows = append(b.Rows, row.Marked(3, cmp.Or(shiftVerdicts[s.shift], results.Inconclusive)))
		}
		a.Blocks = append(a.Blocks, b)
	}
	a.Blocks = slices.Concat(a.Blocks, []display.Block{{Title: "Warnings about the promises", Lines: c.Promises.Warnings}}, speed.Blocks)
	for _, change := range c.Promises.Changes {
		a.Cases = append(a.Cases, display.Case{Name: change.name(), Verdict: shiftVerdicts[change.Shift], Message: change.text(), Body: change.Detail})
	}
	return a
}

func (c Combined) reasons() (all []string) {
	if c.Compared != nil {
		all = slices.Clone(c.Compared.Reasons)
	}
	for _, change := range slices.Concat(c.Promises.with(Lost), c.Promises.with(Unproven)) {
		all = append(all, fmt.Sprintf("%s is %s.", change.name(), change.text()))
	}
	return append(all, c.doubts()...)
}

// Save writes the files of a comparison into dir, with the promises added to them.
func (c Combined) Save(dir string) (err error) {
	all := struct {
		results.Comparison
		Speed    results.Verdict `json:"speed_verdict"`
		Promises *Promises       `json:"promises"`
	}{results.Comparison{Format: results.Format}, c.speed(), c.Promises}
	if c.Compared != nil {
		all.Comparison, err = *c.Compared, saveBenchmarks(dir, c.Compared)
	}
	all.Verdict, all.Reasons = c.Verdict(), c.reasons()
	return errors.Join(err, results.WriteJSON(filepath.Join(dir, "comparison.json"), all), saveAnswer(dir, c.Answer()))
}
