// Package compare says whether a change made a relay worse, from repeated runs before and after it.
package compare

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wealdsim/results"
	"wealdsim/scenarios"
)

// Options are what is decided before the runs are looked at.
type Options struct {
	// Gates name the figures that can fail the comparison. With none, the default gates that were measured do.
	Gates     []string
	Tolerance float64
	// Tolerances and Floors are for single figures, by name. A floor is in the figure's unit.
	Tolerances, Floors map[string]float64
	// RequireDecision makes a comparison inconclusive if a gate is undecided.
	RequireDecision bool
	// Risk is the chance of a false alarm that an early look may take. Zero is that of a last or only look.
	Risk float64

	// byKind says that the runs' scenario has costs_by_kind.
	byKind bool
}

// Side is the runs of one version.
type Side []*results.Result

// Open reads a result folder, or a folder of repeats. A repeat whose load never began is a run too.
func Open(dir string) (side Side, err error) {
	dirs := []string{dir}
	if !holdsRun(dir) {
		entries, _ := os.ReadDir(dir)
		var repeats []string
		for _, e := range entries {
			if run := filepath.Join(dir, e.Name()); holdsRun(run) {
				repeats = append(repeats, run)
			}
		}
		if dirs = repeats; len(dirs) == 0 {
			dirs, err = results.Runs(dir) // which says what is wrong with it
		}
	}
	for i := 0; i < len(dirs) && err == nil; i++ {
		var r *results.Result
		r, err = results.Open(dirs[i])
		side = append(side, r)
	}
	return side, err
}

func holdsRun(dir string) bool {
	_, noSummary := os.Stat(filepath.Join(dir, "summary.json"))
	_, noSeries := os.Stat(filepath.Join(dir, "series.jsonl"))
	return noSummary == nil || noSeries == nil
}

// name says which relay a side's runs were of.
func (s Side) name() string {
	first := s[max(0, slices.IndexFunc(s, func(r *results.Result) bool { return !r.Summary.NotMade }))].Summary
	if sum := first.Setup["relay_sha256"]; sum != "" {
		return fmt.Sprintf("%s (sha256 %.12s)", first.Target, sum)
	}
	return first.Target
}

// ErrEngines refuses to set measured figures beside modelled ones.
var ErrEngines = errors.New("one run is on real sockets and another in virtual time; measured and modelled figures are never compared")

// doubling is the worsening, as a share, that no comparison may pass with unless it was ruled out or is tolerated.
const doubling = 1

// Compare holds the new runs to the base. An error means that they cannot be compared.
func Compare(base, changed Side, opts Options) (*results.Comparison, error) {
	first := base[0].Summary
	c := &results.Comparison{Format: results.Format, Scenario: first.Scenario, Engine: first.Engine, Tolerance: opts.Tolerance}
	scenario, err := alike(slices.Concat(base, changed), c)
	if err = errors.Join(CheckGates(opts.Gates), err); err != nil {
		return nil, err
	}
	opts.byKind = bool(scenario.CostsByKind)
	unchecked, err := sameSetups(base, changed)
	if err = cmp.Or(err, noCopies(base, changed)); err != nil {
		return nil, err
	}
	c.Base, c.New, c.Paired = base.name(), changed.name(), inPairs(base, changed)
	risk := unpairedRisk
	if c.Paired {
		risk = pairedRisk / 2
	}
	opts.Risk = cmp.Or(opts.Risk, risk)
	figures, gaps := compareFigures(base, changed, c.Paired, opts)
	doubts, excused := spoiled(base, changed)
	c.Figures, c.Faults, c.Warnings = figures, compareFaults(base, changed), slices.Concat(c.Warnings, unchecked, excused, gaps)
	decide(c, doubts, opts.RequireDecision)
	return c, nil
}

// decide gives a comparison its verdict. Anything worse fails it, and any doubt keeps it from passing.
func decide(c *results.Comparison, doubts []string, requireDecision bool) {
	var failed, few []string
	for _, f := range regressions(c) {
		failed = append(failed, regressionText(f))
	}
	for _, f := range c.Faults {
		switch f.Verdict {
		case results.Worse:
			failed = slices.Insert(failed, min(len(failed), 1), faultText(f))
		case results.Undecided:
			doubts = append(doubts, faultText(f)+" More runs would tell whether that is chance.")
		default:
			c.Warnings = append(c.Warnings, faultText(f))
		}
	}
	for _, f := range c.Figures {
		switch {
		case !f.Gates, f.Verdict == results.Worse, f.Lenient:
		case f.Verdict == results.TooFewRuns:
			few = append(few, f.Name)
		case f.Clouded:
			doubts = append(doubts, fmt.Sprintf("%s may be up to %.0f%% worse once the spoiled runs are counted. Run them again on a quiet machine.",
				f.Name, 100*f.CouldHide))
		case f.Verdict == results.Undecided:
			text := fmt.Sprintf("%s is undecided: it may be the same, or %.0f%% worse. About %d runs a side would tell.",
				f.Name, 100*f.CouldHide, f.RunsNeeded)
			if requireDecision || blind(f) {
				doubts = append(doubts, text)
			} else {
				c.Warnings = append(c.Warnings, text)
			}
		}
	}
	if len(few) > 0 {
		doubts = append(doubts, fmt.Sprintf("Too few runs: %s must each be measured in %d conclusive runs a side, and a percentile "+
			"from enough samples in each. Use --repeat %[2]d, and runs that are long enough.", strings.Join(few, ", "), minRuns))
	}
	switch {
	case len(failed) > 0:
		c.Verdict, c.Reasons, c.Warnings = results.Fail, failed, append(c.Warnings, doubts...)
	case len(doubts) > 0:
		c.Verdict, c.Reasons = results.Inconclusive, doubts
	default:
		c.Verdict = results.Pass
	}
}

// blind reports whether a figure that was not found worse says too little to pass on.
func blind(f results.Figure) bool {
	return f.Clouded || (f.Verdict == results.Undecided && f.CouldHide >= doubling)
}

// regressions lists the gates that are worse, with the largest change first. A fault is shown next after that one, so that neither is folded away.
func regressions(c *results.Comparison) []results.Figure {
	worse := slices.DeleteFunc(slices.Clone(c.Figures), func(f results.Figure) bool { return !f.Gates || f.Verdict != results.Worse })
	slices.SortStableFunc(worse, func(a, b results.Figure) int { return cmp.Compare(b.Change, a.Change) })
	return worse
}

// alike refuses runs that did different things, and warns of those that did them in different places.
// It returns the load that they share.
func alike(runs Side, c *results.Comparison) (scenario scenarios.Scenario, err error) {
	var want []byte
	for _, r := range runs {
		first, s := runs[0].Summary, r.Summary
		if s.Engine != first.Engine {
			return scenario, ErrEngines
		}
		if scenario, err = scenarios.Parse("a result's scenario.yaml", r.Scenario); err != nil {
			return scenario, err
		}
		// These do not change the load.
		scenario.Name, scenario.Description, scenario.Seed, scenario.AllowFail, scenario.Thresholds = "", "", 0, nil, nil
		got := scenario.YAML()
		if want == nil {
			want = got
		}
		if !bytes.Equal(got, want) {
			return scenario, fmt.Errorf("the runs are of unlike scenarios: %s; --overlay-only draws them together, with no verdict", firstDifference(want, got))
		}
		// A virtual machine's memory varies a little from boot to boot.
		first.Machine.Memory, s.Machine.Memory = (first.Machine.Memory+1<<29)>>30, (s.Machine.Memory+1<<29)>>30
		if s.Machine != first.Machine && !s.Modelled() && len(c.Warnings) == 0 {
			c.Warnings = append(c.Warnings, fmt.Sprintf("The runs are from unlike machines (%s, and %s), which may explain any change.",
				machineText(first.Machine), machineText(s.Machine)))
		}
	}
	return scenario, nil
}

func machineText(m results.Machine) string {
	return fmt.Sprintf("%d cores of %s with %d GiB on %s", m.Cores, m.CPU, m.Memory, m.OS)
}

func firstDifference(a, b []byte) string {
	one, other := append(strings.Split(string(a), "\n"), ""), append(strings.Split(string(b), "\n"), "")
	i := 0
	for i < min(len(one), len(other))-1 && one[i] == other[i] {
		i++
	}
	return fmt.Sprintf("one has %q where another has %q", strings.TrimSpace(one[i]), strings.TrimSpace(other[i]))
}
