package compare

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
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

// headline says what became of the promises, and then of the speed.
func (c Combined) headline() string {
	p := c.Promises
	text := "The new build keeps every promise that the base keeps."
	switch lost, open := p.named(Lost), p.named(Unproven); {
	case len(lost) > 0:
		text = fmt.Sprintf("The new build loses %s: %s.", words.Plural(len(lost), "promise"), words.List(lost))
	case p.unfinished && len(p.broken) > 0:
		text = fmt.Sprintf("The promises were not run to their end. By then %s.", strings.Join(p.broken, ", and "))
	case p.unfinished:
		text = "The promises were not run to their end. By then none had been broken."
	case len(open) > 0:
		text = fmt.Sprintf("The new build may lose %s: %s.", words.Plural(len(open), "promise"), words.List(open))
	case p.Verdict != results.Pass:
		text = "The new build was not seen to lose a promise, but its run cannot be trusted."
	}
	if gained := p.named(Gained); len(gained) > 0 {
		text += fmt.Sprintf(" It gains %d.", len(gained))
	}
	if c.Compared == nil {
		return text + " Its speed was not compared."
	}
	return text + " Speed: " + headline(c.Compared) + "."
}

// shown lists the changes of that kind. Whatever is unproven only because a run was cut short is left out, since one sentence says so.
func (p *Promises) shown(s Shift) []PromiseChange {
	return slices.DeleteFunc(p.with(s), func(c PromiseChange) bool { return s == Unproven && p.unfinished && !c.New.broken() })
}

// named lists the promises that shifted that way, as a whole or in a cell.
func (p *Promises) named(s Shift) (names []string) {
	for _, c := range p.shown(s) {
		if !slices.Contains(names, c.Promise) && (s != Gained || c.Cell == "") {
			names = append(names, c.Promise)
		}
	}
	return names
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

// counts says how many promises shifted each way.
func (p *Promises) counts() string {
	var counts []string
	for _, s := range []Shift{Lost, Unproven, Gained, Shared, Untested, Kept} {
		if whole := slices.DeleteFunc(p.with(s), func(c PromiseChange) bool { return c.Cell != "" }); len(whole) > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", len(whole), s))
		}
	}
	return "Promises: " + cmp.Or(strings.Join(counts, ", "), "none was tested") + "."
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
	}
	a := display.Answer{
		Name: "comparison", Verdict: c.Verdict(), Headline: c.headline(),
		About: append(speed.About, c.Promises.counts()), Reasons: c.reasons(), Suite: speed.Suite, Cases: speed.Cases,
	}
	for _, s := range promiseSections {
		b := display.Block{Title: s.title, Head: []string{s.title, "Cell", "Base", "New", "Seen"}, Prose: true, Folded: s.folded}
		for _, change := range c.Promises.shown(s.shift) {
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

// reasons has one for each promise that is lost or unproven, with its first cell. The tables have the others.
func (c Combined) reasons() (all []string) {
	for _, s := range []Shift{Lost, Unproven} {
		changes := c.Promises.shown(s)
		for _, name := range c.Promises.named(s) {
			first := changes[slices.IndexFunc(changes, func(c PromiseChange) bool { return c.Promise == name })]
			if first.Base == first.New && s == Lost {
				all = append(all, fmt.Sprintf("%s is broken in a new way: %s.", name, first.Detail))
			} else {
				all = append(all, fmt.Sprintf("%s is %s.", first.name(), first.text()))
			}
		}
	}
	if c.Compared != nil {
		all = append(all, c.Compared.Reasons...)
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
