package compare

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wealdsim/internal/junit"
	"wealdsim/internal/markdown"
	"wealdsim/internal/terminal"
	"wealdsim/results"
)

func changeText(f results.Figure) string {
	switch {
	case len(f.Base) == 0 || len(f.New) == 0:
		return ""
	case f.Verdict == results.TooFewRuns:
		return fmt.Sprintf("%+.1f%%", 100*f.Change)
	}
	return fmt.Sprintf("%+.1f%% (%+.1f%% to %+.1f%%)", 100*f.Change, 100*f.Low, 100*f.High)
}

func rows(c *results.Comparison) [][]string {
	all := [][]string{{"FIGURE", "BASE", "NEW", "CHANGE", "TOLERANCE", "DETECTABLE", "VERDICT"}}
	for _, f := range c.Figures {
		side := func(values []float64) string {
			if len(values) == 0 {
				return "not measured"
			}
			return fmt.Sprintf("%.2f %s (n=%d)", math.Exp(centre(values)), f.Unit, len(values))
		}
		detectable, verdict := fmt.Sprintf("%.0f%%", 100*f.Detectable), string(f.Verdict)
		if f.Verdict == results.TooFewRuns {
			detectable = ""
		}
		if !f.Gates {
			verdict += ", not a gate"
		}
		all = append(all, []string{f.Name, side(f.Base), side(f.New), changeText(f), fmt.Sprintf("%.0f%%", 100*f.Tolerance), detectable, verdict})
	}
	return all
}

func title(c *results.Comparison) string {
	if c.Engine == results.VirtualEngine {
		return c.Scenario + " (modelled)"
	}
	return c.Scenario
}

// headline is the verdict with what failed, or else with the largest worsening that the runs could hide.
func headline(c *results.Comparison) string {
	var worse, open []string
	var widest results.Figure
	for _, f := range c.Faults {
		switch f.Verdict {
		case results.Worse:
			worse = append(worse, f.Name)
		case results.Undecided:
			open = append(open, f.Name)
		default:
		}
	}
	unbounded := false
	for _, f := range c.Figures {
		switch {
		case !f.Gates:
		case f.Verdict == results.Worse:
			worse = append(worse, fmt.Sprintf("%s %+.0f%%", f.Name, 100*f.Change))
		case f.Verdict == results.TooFewRuns:
			unbounded = true
		case widest.Name == "" || f.CouldHide > widest.CouldHide:
			widest = f
		}
	}
	text := fmt.Sprintf("%s; a worsening of up to %.0f%% could hide in %s", c.Verdict, math.Ceil(100*widest.CouldHide), widest.Name)
	switch {
	case len(worse) > 0:
		return fmt.Sprintf("%s; worse: %s", c.Verdict, strings.Join(worse, "; "))
	case unbounded || widest.Name == "":
		return fmt.Sprintf("%s; a worsening of any size could hide in so few conclusive runs", c.Verdict)
	case len(open) > 0:
		return text + "; undecided: " + strings.Join(open, "; ")
	}
	return text
}

func builds(c *results.Comparison) string {
	text := fmt.Sprintf("Base is %s, and new is %s.", c.Base, c.New)
	if c.Paired {
		text += " They ran at the same time, and are compared pair by pair."
	}
	return text
}

const legend = "A figure is worse if its interval lies above zero and its change is past the tolerance. " +
	"It is undecided if it is not, and the interval reaches a large worsening: twice the tolerance, and 10% at least. " +
	"Detectable is the smallest worsening that these runs would have shown 19 times in 20."

// Print writes the comparison for a terminal.
func Print(w io.Writer, c *results.Comparison) {
	terminal.Lines(w, title(c)+", new against base: "+headline(c), builds(c), "")
	terminal.Table(w, rows(c))
	terminal.Lines(w, legend)
	terminal.Lines(w, c.Warnings...)
	terminal.Lines(w, strings.ToUpper(string(c.Verdict)))
	terminal.Lines(w, c.Reasons...)
}

func forPullRequest(c *results.Comparison) []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "### wealdsim %s: %s\n\n%s\n\n", markdown.Escape(title(c)), markdown.Escape(headline(c)), markdown.Escape(builds(c)))
	markdown.List(&b, slices.Concat(c.Reasons, c.Warnings))
	markdown.Table(&b, rows(c))
	fmt.Fprintln(&b, legend)
	return b.Bytes()
}

// A change or a verdict that is not listed here is an error in JUnit.
var (
	changeOutcomes = map[results.Change]junit.Outcome{
		results.Better: junit.Passed, results.Same: junit.Passed, results.Undecided: junit.Passed, results.Worse: junit.Failed,
	}
	verdictOutcomes = map[results.Verdict]junit.Outcome{results.Pass: junit.Passed, results.Fail: junit.Failed}
)

func junitXML(c *results.Comparison) []byte {
	suite := junit.Suite{Name: "wealdsim compare " + title(c)}
	for _, f := range c.Figures {
		outcome := changeOutcomes[f.Verdict]
		if blind(f) {
			outcome = junit.Errored
		}
		if f.Gates {
			suite.Add(f.Name, outcome, string(f.Verdict)+" "+changeText(f), "")
		}
	}
	for _, f := range c.Faults {
		outcome := changeOutcomes[f.Verdict]
		if f.Verdict == results.Undecided {
			outcome = junit.Errored
		}
		suite.Add(f.Name, outcome, faultText(f), "")
	}
	suite.Add("verdict", verdictOutcomes[c.Verdict], strings.Join(c.Reasons, " "), strings.Join(c.Warnings, "\n"))
	var b bytes.Buffer
	_ = suite.Write(&b) // a buffer takes everything
	return b.Bytes()
}

var notInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// benchmarkUnits gives, for each unit of a figure, the name and the scale that benchstat knows it by.
var benchmarkUnits = map[string]struct {
	name  string
	scale float64
}{"ms": {"ns/op", 1e6}, "µs": {"ns/op", 1e3}, "MiB": {"B/op", 1 << 20}, "times": {"percent", 100}}

// benchmarks is one side in the format of `go test -bench`, for benchstat.
func benchmarks(c *results.Comparison, side func(results.Figure) []float64) []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "engine: %s\n", notInName.ReplaceAllString(c.Engine, "_"))
	for _, f := range c.Figures {
		unit := benchmarkUnits[f.Unit]
		for _, v := range side(f) {
			fmt.Fprintf(&b, "BenchmarkWealdsim/%s/%s 1 %.1f %s\n",
				notInName.ReplaceAllString(c.Scenario, "_"), f.Name, v*unit.scale, unit.name)
		}
	}
	return b.Bytes()
}

// Save writes the comparison into dir as JSON, Markdown, JUnit and Go benchmark files.
func Save(dir string, c *results.Comparison) error {
	err := results.WriteJSON(filepath.Join(dir, "comparison.json"), c)
	for name, content := range map[string][]byte{
		"comparison.md": forPullRequest(c),
		"junit.xml":     junitXML(c),
		"base.txt":      benchmarks(c, func(f results.Figure) []float64 { return f.Base }),
		"new.txt":       benchmarks(c, func(f results.Figure) []float64 { return f.New }),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	return err
}
