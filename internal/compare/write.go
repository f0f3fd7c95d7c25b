package compare

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wealdsim/internal/display"
	"wealdsim/internal/junit"
	"wealdsim/internal/markdown"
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

// changeInWords says how much dearer a kind of work has become, or else how much a figure has grown.
func changeInWords(f results.Figure) string {
	if f.Subject == "" {
		return fmt.Sprintf("%s %+.0f%%", f.Name, 100*f.Change)
	}
	more := fmt.Sprintf("%.0f%% more", 100*f.Change)
	switch times := math.Round(10*(1+f.Change)) / 10; {
	case times == 2:
		more = "twice as much"
	case times > 2:
		more = fmt.Sprintf("%g times as much", times)
	}
	if f.Unit == "KiB" {
		return fmt.Sprintf("%s holds %s memory", f.Subject, more)
	}
	return fmt.Sprintf("%s costs %s", f.Subject, more)
}

func regressionText(f results.Figure) string {
	text := fmt.Sprintf("%s is worse, by %s", f.Name, changeText(f))
	if f.Subject == "" {
		return text + "."
	}
	cost := changeInWords(f)
	return fmt.Sprintf("%s%s, %s against %s: %s.", strings.ToUpper(cost[:1]), cost[1:], amount(f, f.New), amount(f, f.Base), text)
}

func amount(f results.Figure, values []float64) string {
	return fmt.Sprintf("%.2f %s", math.Exp(centre(values)), f.Unit)
}

func figureTable(c *results.Comparison) display.Block {
	b := display.Block{ID: "figures", Title: "Figures", Head: []string{"Figure", "Verdict", "Change", "Base", "New", "Tolerance", "Detectable"}, Note: legend}
	for _, f := range c.Figures {
		side := func(values []float64) string {
			if len(values) == 0 {
				return "not measured"
			}
			return fmt.Sprintf("%s (n=%d)", amount(f, values), len(values))
		}
		detectable, verdict := fmt.Sprintf("%.0f%%", 100*f.Detectable), string(f.Verdict)
		if f.Verdict == results.TooFewRuns {
			detectable = ""
		}
		mark := changeVerdicts[f.Verdict]
		if !f.Gates {
			verdict, mark = verdict+", not gated", ""
		} else if f.Verdict == results.Undecided || f.Verdict == results.TooFewRuns {
			if mark = results.Inconclusive; f.Lenient {
				verdict, mark = verdict+", which may pass", ""
			}
		}
		row := display.Cells(f.Name, verdict, changeText(f), side(f.Base), side(f.New), fmt.Sprintf("%.0f%%", 100*f.Tolerance), detectable)
		b.Rows = append(b.Rows, row.Marked(1, mark))
	}
	return b
}

func title(c *results.Comparison) string {
	if c.Engine == results.VirtualEngine {
		return c.Scenario + " (modelled)"
	}
	return c.Scenario
}

// headline is the verdict with what failed, or else with what is better and the largest worsening that the runs could hide.
func headline(c *results.Comparison) string {
	var worse, open []string
	for _, f := range regressions(c) {
		worse = append(worse, changeInWords(f))
	}
	for _, f := range c.Faults {
		switch f.Verdict {
		case results.Worse:
			worse = slices.Insert(worse, min(len(worse), 1), f.Name)
		case results.Undecided:
			open = append(open, f.Name)
		default:
		}
	}
	if len(worse) > 0 {
		return fmt.Sprintf("%s; worse: %s", c.Verdict, strings.Join(worse, "; "))
	}
	clauses := slices.Concat([]string{string(c.Verdict)}, improvement(c), []string{margin(c)})
	if len(open) > 0 {
		clauses = append(clauses, "undecided: "+strings.Join(open, "; "))
	}
	return strings.Join(clauses, "; ")
}

// improvement names the figure that has improved most, if any has.
func improvement(c *results.Comparison) []string {
	better := slices.DeleteFunc(slices.Clone(c.Figures), func(f results.Figure) bool { return f.Verdict != results.Better })
	if len(better) == 0 {
		return nil
	}
	best, word := slices.MinFunc(better, func(a, b results.Figure) int { return cmp.Compare(a.Change, b.Change) }), "faster"
	if strings.HasSuffix(best.Unit, "iB") {
		word = "smaller"
	}
	return []string{fmt.Sprintf("it is %s, by up to %.0f%% (%s)", word, -100*best.Change, best.Name)}
}

// margin is the largest worsening that the runs could hide.
func margin(c *results.Comparison) string {
	var widest results.Figure
	for _, f := range c.Figures {
		switch {
		case !f.Gates, f.Lenient:
		case f.Verdict == results.TooFewRuns:
			return "a worsening of any size could hide in so few conclusive runs"
		case widest.Name == "" || f.CouldHide > widest.CouldHide:
			widest = f
		}
	}
	text := fmt.Sprintf("a worsening of up to %.0f%% could hide in %s", math.Ceil(100*widest.CouldHide), widest.Name)
	lenient := slices.ContainsFunc(c.Figures, func(f results.Figure) bool { return f.Lenient && f.CouldHide > max(widest.CouldHide, 0) })
	switch {
	case widest.Name == "":
		return "a worsening of any size could hide in so few conclusive runs"
	case widest.CouldHide > 0 && lenient:
		return text + ", and a larger one in some latencies"
	case widest.CouldHide > 0:
		return text
	case lenient:
		return "a worsening could hide only in some latencies"
	}
	return "no gated figure is worse"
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

// A change that is not listed here is an error in JUnit.
var changeVerdicts = map[results.Change]results.Verdict{
	results.Better: results.Pass, results.Same: results.Pass, results.Undecided: results.Pass, results.Worse: results.Fail,
}

// Answer describes the comparison.
func Answer(c *results.Comparison) display.Answer {
	a := display.Answer{
		Name: c.Scenario + ": comparison", Verdict: c.Verdict, Modelled: c.Engine == results.VirtualEngine,
		Headline: title(c) + ", new against base: " + headline(c), Leads: true, About: []string{builds(c)}, Reasons: c.Reasons,
		Blocks: []display.Block{figureTable(c), {Title: "Warnings", Lines: c.Warnings}}, Suite: "wealdsim compare " + title(c),
	}
	for _, f := range c.Figures {
		verdict := changeVerdicts[f.Verdict]
		if f.Lenient && f.Verdict != results.Worse {
			verdict = results.Pass
		} else if blind(f) {
			verdict = results.Inconclusive
		}
		if f.Gates {
			a.Cases = append(a.Cases, display.Case{Name: f.Name, Verdict: verdict, Message: string(f.Verdict) + " " + changeText(f)})
		}
	}
	for _, f := range c.Faults {
		verdict := changeVerdicts[f.Verdict]
		if f.Verdict == results.Undecided {
			verdict = results.Inconclusive
		}
		a.Cases = append(a.Cases, display.Case{Name: f.Name, Verdict: verdict, Message: faultText(f)})
	}
	return a
}

var notInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// benchmarkUnits gives, for each unit of a figure, the name and the scale that benchstat knows it by.
var benchmarkUnits = map[string]struct {
	name  string
	scale float64
}{"ms": {"ns/op", 1e6}, "µs": {"ns/op", 1e3}, "KiB": {"B/op", 1 << 10}, "MiB": {"B/op", 1 << 20}, "times": {"percent", 100}}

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
	return errors.Join(results.WriteJSON(filepath.Join(dir, "comparison.json"), c), saveAnswer(dir, Answer(c)), saveBenchmarks(dir, c))
}

func saveAnswer(dir string, a display.Answer) error {
	var cases bytes.Buffer
	return errors.Join(junit.Write(&cases, a),
		os.WriteFile(filepath.Join(dir, "junit.xml"), cases.Bytes(), 0o644), os.WriteFile(filepath.Join(dir, "comparison.md"), markdown.Of(a), 0o644))
}

func saveBenchmarks(dir string, c *results.Comparison) error {
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "base.txt"), benchmarks(c, func(f results.Figure) []float64 { return f.Base }), 0o644),
		os.WriteFile(filepath.Join(dir, "new.txt"), benchmarks(c, func(f results.Figure) []float64 { return f.New }), 0o644),
	)
}
