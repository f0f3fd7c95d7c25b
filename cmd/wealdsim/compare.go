package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"wealdsim/internal/compare"
	"wealdsim/internal/terminal"
	"wealdsim/plots"
	"wealdsim/results"
	"wealdsim/scenarios"
)

// gateFlags say what counts as a regression.
type gateFlags struct {
	gates     []string
	tolerance scenarios.Share
}

func (f *gateFlags) add(cmd *cobra.Command) {
	f.tolerance = 0.1
	cmd.Flags().StringSliceVar(&f.gates, "gate", nil,
		"a `FIGURE` that can fail the comparison (repeatable; default "+strings.Join(compare.DefaultGates(), ", ")+")")
	cmd.Flags().Var(unit(&f.tolerance), "tolerance", "the `SHARE` by which a figure may change and still be the same")
}

// compare judges two folders, and writes the exports into out unless it is empty. claim says that out must be new.
func (f *gateFlags) compare(baseDir, newDir, out string, claim bool) error {
	base, errBase := compare.Open(baseDir)
	changed, errNew := compare.Open(newDir)
	if err := errors.Join(errBase, errNew); err != nil {
		return usage(err)
	}
	c, err := compare.Compare(base, changed, compare.Options{Gates: f.gates, Tolerance: float64(f.tolerance)})
	if err == nil && claim && out != "" {
		err = results.Claim(out)
	}
	if err != nil {
		return usage(err)
	}
	compare.Print(os.Stdout, c)
	if out != "" {
		err = errors.Join(compare.Save(out, c), plots.Overlay(out, base, changed))
		if err == nil {
			terminal.Lines(os.Stdout, "Markdown, JUnit, benchstat input and the overlay plot: "+out)
		}
	}
	return outcome(c.Verdict, err)
}

func compareCommand() *cobra.Command {
	var gate gateFlags
	var out string
	cmd := &cobra.Command{
		Use:   "compare BASE NEW",
		Short: "Say whether the new runs are worse than the base",
		Long: `Compare two folders written by run --repeat. Six repeats a side are enough for a verdict.
It exits 1 on a regression or a check that newly fails, and 3 if there are too few runs.`,
		Example: "  wealdsim compare results/baselines/steady results/runs/new --out comparison",
		Args:    cobra.ExactArgs(2),
		RunE:    func(_ *cobra.Command, args []string) error { return gate.compare(args[0], args[1], out, true) },
	}
	gate.add(cmd)
	cmd.Flags().StringVar(&out, "out", "",
		"write Markdown, JUnit, benchstat input and an overlay plot into `DIR`, which must be empty")
	return cmd
}
