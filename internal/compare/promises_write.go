package compare

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wealdsim/internal/junit"
	"wealdsim/internal/markdown"
	"wealdsim/internal/terminal"
	"wealdsim/results"
)

// Combined is the verdict on both the promises and the speed of a build.
type Combined struct {
	Promises *Promises
	Speed    results.Verdict
	// SpeedErr is what kept the speed from being compared, if anything did.
	SpeedErr error
}

// Verdict is the worse of the two.
func (c Combined) Verdict() results.Verdict {
	switch {
	case c.Promises.Verdict == results.Fail || c.Speed == results.Fail:
		return results.Fail
	case c.Promises.Verdict == results.Pass && c.Speed == results.Pass:
		return results.Pass
	}
	return results.Inconclusive
}

func (c Combined) headline() string {
	return fmt.Sprintf("%s (promises: %s; speed: %s)", c.Verdict(), c.Promises.Verdict, c.Speed)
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

func changeRows(changes []PromiseChange) [][]string {
	all := [][]string{{"PROMISE", "CELL", "BASE", "NEW", "SEEN"}}
	for _, c := range changes {
		all = append(all, []string{c.Promise, c.Cell, string(c.Base), string(c.New), c.Detail})
	}
	return all
}

// Print writes the promises and the combined verdict for a terminal. It follows the comparison of speed.
func (c Combined) Print(w io.Writer) {
	terminal.Lines(w, "", "promises: new against base", "")
	for _, s := range slices.Backward(promiseSections) { // the end is what stays on the screen
		if changes := c.Promises.with(s.shift); len(changes) > 0 {
			terminal.Lines(w, s.title)
			terminal.Table(w, changeRows(changes))
		}
	}
	terminal.Lines(w, slices.Concat([]string{c.Promises.counts()}, c.Promises.Warnings, c.doubts())...)
	verdict, parts, _ := strings.Cut(c.headline(), " ")
	terminal.Lines(w, strings.ToUpper(verdict)+" "+parts)
}

func (c Combined) comment(speed []byte) ([]byte, error) {
	var b bytes.Buffer
	fmt.Fprintf(&b, "## wealdsim: %s\n\n%s\n\n", c.headline(), c.Promises.counts())
	if notes := slices.Concat(c.doubts(), c.Promises.Warnings); len(notes) > 0 {
		markdown.List(&b, notes)
	}
	for _, s := range promiseSections {
		switch changes := c.Promises.with(s.shift); {
		case len(changes) == 0:
		case s.folded:
			fmt.Fprintf(&b, "<details><summary>%s</summary>\n\n", s.title)
			markdown.Table(&b, changeRows(changes))
			b.WriteString("</details>\n\n")
		default:
			fmt.Fprintf(&b, "### %s\n\n", s.title)
			markdown.Table(&b, changeRows(changes))
		}
	}
	_, err := b.Write(speed)
	return b.Bytes(), err
}

// A shift that is not listed here is an error in JUnit.
var shiftOutcomes = map[Shift]junit.Outcome{
	Lost: junit.Failed, Kept: junit.Passed, Gained: junit.Passed, NewlyShown: junit.Passed, Shared: junit.Skipped, Untested: junit.Skipped,
}

func (c Combined) testCases(speed []byte) ([]byte, error) {
	var file struct {
		Suite junit.Suite `xml:"testsuite"`
	}
	suite := &file.Suite
	if len(speed) == 0 {
		suite.Name = "wealdsim compare"
	} else if err := xml.Unmarshal(speed, &file); err != nil {
		return nil, err
	}
	for _, change := range c.Promises.Changes {
		suite.Add(change.name(), shiftOutcomes[change.Shift], change.text(), change.Detail)
	}
	outcome := map[results.Verdict]junit.Outcome{results.Pass: junit.Passed, results.Fail: junit.Failed}[c.Verdict()]
	suite.Add("promises and speed", outcome, c.headline(), strings.Join(c.doubts(), "\n"))
	var b bytes.Buffer
	err := suite.Write(&b)
	return b.Bytes(), err
}

func (c Combined) document(speed []byte) ([]byte, error) {
	all := struct {
		results.Comparison
		Speed    results.Verdict `json:"speed_verdict"`
		Promises *Promises       `json:"promises"`
	}{results.Comparison{Format: results.Format}, c.Speed, c.Promises}
	if len(speed) > 0 {
		if err := json.Unmarshal(speed, &all.Comparison); err != nil {
			return nil, err
		}
	}
	all.Verdict = c.Verdict()
	for _, change := range slices.Concat(c.Promises.with(Lost), c.Promises.with(Unproven)) {
		all.Reasons = append(all.Reasons, fmt.Sprintf("%s is %s.", change.name(), change.text()))
	}
	all.Reasons = append(all.Reasons, c.doubts()...)
	return json.MarshalIndent(all, "", "  ")
}

// Save adds the promises to the JSON, Markdown and JUnit in dir. It makes those files if the speed was never compared.
func (c Combined) Save(dir string) (err error) {
	for name, extend := range map[string]func([]byte) ([]byte, error){
		"comparison.json": c.document,
		"comparison.md":   c.comment,
		"junit.xml":       c.testCases,
	} {
		err = errors.Join(err, extendFile(filepath.Join(dir, name), extend))
	}
	return err
}

func extendFile(path string, extend func([]byte) ([]byte, error)) error {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if content, err = extend(content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return os.WriteFile(path, content, 0o644)
}
