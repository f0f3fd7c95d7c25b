// Package compare says whether a change made a relay worse, from repeated runs before and after it.
package compare

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"wealdsim/results"
	"wealdsim/scenarios"
)

// Options are what is decided before the runs are looked at.
type Options struct {
	// Gates name the figures that can fail the comparison. With none, those of DefaultGates that were measured do.
	Gates     []string
	Tolerance float64
	// Tolerances and Floors are for single figures, by name. A floor is in the figure's unit.
	Tolerances, Floors map[string]float64
	// RequireDecision makes a comparison inconclusive if a gate is undecided.
	RequireDecision bool
	// Risk is the chance of a false alarm that an early look may take. Zero is that of a last or only look.
	Risk float64
}

// Side is the runs of one version.
type Side []*results.Result

// Open reads a result folder, or a folder of repeats.
func Open(dir string) (side Side, err error) {
	dirs, err := results.Runs(dir)
	for i := 0; i < len(dirs) && err == nil; i++ {
		var r *results.Result
		r, err = results.Open(dirs[i])
		side = append(side, r)
	}
	return side, err
}

// usable returns the runs whose figures can be trusted. A failed check does not spoil them.
func (s Side) usable() Side {
	return slices.DeleteFunc(slices.Clone(s), func(r *results.Result) bool { return !usable(r) })
}

func usable(r *results.Result) bool {
	return !r.Summary.Partial && r.Summary.Verdict != results.Inconclusive
}

// name says which relay a side's runs were of.
func (s Side) name() string {
	first := s[0].Summary
	if sum := first.Setup["relay_sha256"]; sum != "" {
		return fmt.Sprintf("%s (sha256 %.12s)", first.Target, sum)
	}
	return first.Target
}

// ErrEngines refuses to set measured figures beside modelled ones.
var ErrEngines = errors.New("one run is on real sockets and another in virtual time; measured and modelled figures are never compared")

// mistakes warns of sides that can be compared, and probably were not meant to be.
func mistakes(base, changed Side) (warnings []string) {
	twice := func(a *results.Result) bool {
		return slices.ContainsFunc(changed, func(b *results.Result) bool { return reflect.DeepEqual(a.Summary, b.Summary) })
	}
	if slices.ContainsFunc(base, twice) {
		warnings = append(warnings, "The same runs are on both sides, as when one folder is named twice, so no change can show.")
	}
	parts := func(r *results.Result) int { return cmp.Or(r.Summary.Shard, &results.Shard{Of: 1}).Of }
	if slices.ContainsFunc(slices.Concat(base, changed), func(r *results.Result) bool { return parts(r) != parts(base[0]) }) {
		warnings = append(warnings, "A shard is compared with a whole run, or with a shard of another size, so the loads differ. Merge the shards first.")
	}
	return warnings
}

// Compare holds the new runs to the base. An error means that they cannot be compared.
func Compare(base, changed Side, opts Options) (*results.Comparison, error) {
	first := base[0].Summary
	c := &results.Comparison{Format: results.Format, Scenario: first.Scenario, Engine: first.Engine, Tolerance: opts.Tolerance}
	if err := errors.Join(CheckGates(opts.Gates), alike(slices.Concat(base, changed), c)); err != nil {
		return nil, err
	}
	c.Base, c.New, c.Paired = base.name(), changed.name(), inPairs(base, changed)
	c.Warnings = append(c.Warnings, mistakes(base, changed)...)
	for i, side := range []Side{base, changed} {
		if left := len(side) - len(side.usable()); left > 0 {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%d of the %d %s runs were inconclusive or partial, "+
				"and their figures are left out.",
				left, len(side), [...]string{"base", "new"}[i]))
		}
	}
	before, after, risk := base.usable(), changed.usable(), unpairedRisk
	if c.Paired {
		before, after = whole(base, changed, usable)
		risk = pairedRisk / 2
	}
	opts.Risk = cmp.Or(opts.Risk, risk)
	figures, gaps := compareFigures(before, after, c.Paired, opts)
	c.Figures, c.Warnings = figures, append(c.Warnings, gaps...)
	failed := newFailures(base, changed)
	var few, undecided []string
	for _, f := range c.Figures {
		if f.Gates && f.Verdict == results.Worse {
			failed = append(failed, fmt.Sprintf("%s is worse, by %s.", f.Name, changeText(f)))
		} else if f.Gates && f.Verdict == results.TooFewRuns {
			few = append(few, f.Name)
		} else if f.Gates && f.Verdict == results.Undecided {
			undecided = append(undecided, fmt.Sprintf("%s is undecided: it may be the same, or %.0f%% worse. About %d runs a side would tell.",
				f.Name, 100*f.High, f.RunsNeeded))
		}
	}
	c.Verdict, c.Reasons = results.Pass, failed
	switch {
	case len(failed) > 0:
		c.Verdict = results.Fail
	case len(few) > 0:
		c.Verdict = results.Inconclusive
		c.Reasons = []string{fmt.Sprintf("Too few runs: %s must each be measured in %d conclusive runs a side, and a percentile "+
			"from enough samples in each. Use --repeat %[2]d, and runs that are long enough.", strings.Join(few, ", "), minRuns)}
	case len(undecided) > 0 && opts.RequireDecision:
		c.Verdict, c.Reasons, undecided = results.Inconclusive, undecided, nil
	}
	c.Warnings = append(c.Warnings, undecided...)
	return c, nil
}

// alike refuses runs that did different things, and warns of those that did them in different places.
func alike(runs Side, c *results.Comparison) error {
	var want []byte
	for _, r := range runs {
		first, s := runs[0].Summary, r.Summary
		if s.Engine != first.Engine {
			return ErrEngines
		}
		scenario, err := scenarios.Parse("a result's scenario.yaml", r.Scenario)
		if err != nil {
			return err
		}
		// These do not change the load.
		scenario.Name, scenario.Description, scenario.Seed, scenario.AllowFail, scenario.Thresholds = "", "", 0, nil, nil
		got := scenario.YAML()
		if want == nil {
			want = got
		}
		if !bytes.Equal(got, want) {
			return fmt.Errorf("the runs are of unlike scenarios: %s; --overlay-only draws them together, with no verdict", firstDifference(want, got))
		}
		// A virtual machine's memory varies a little from boot to boot.
		first.Machine.Memory, s.Machine.Memory = (first.Machine.Memory+1<<29)>>30, (s.Machine.Memory+1<<29)>>30
		if s.Machine != first.Machine && !s.Modelled() && len(c.Warnings) == 0 {
			c.Warnings = append(c.Warnings, fmt.Sprintf("The runs are from unlike machines (%s, and %s), which may explain any change.",
				machineText(first.Machine), machineText(s.Machine)))
		}
	}
	return nil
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

// newFailures lists the checks and thresholds that fail in some new run and in no base run.
func newFailures(base, changed Side) (reasons []string) {
	known := map[string]bool{}
	for i, r := range slices.Concat(base, changed) {
		note := func(name, detail string) {
			if !known[name] && i >= len(base) {
				reasons = append(reasons, fmt.Sprintf("%s newly fails: %s.", name, detail))
			}
			known[name] = true
		}
		for _, c := range r.Summary.Checks {
			if c.Verdict == results.Fail && (!c.Allowed || i < len(base)) {
				note(string(c.Name), c.Detail)
			}
		}
		for _, t := range r.Summary.Thresholds {
			if t.Verdict == results.Fail {
				note(t.Figure, "it must be "+t.Limit+", and was "+t.Value)
			}
		}
	}
	return reasons
}
