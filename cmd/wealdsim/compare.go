package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"wealdsim/internal/compare"
	"wealdsim/internal/display"
	"wealdsim/plots"
	"wealdsim/results"
)

// gateFlags say what counts as a regression.
type gateFlags struct{ compare.Options }

func (f *gateFlags) add(cmd *cobra.Command) {
	f.Tolerance = 0.1
	flags := cmd.Flags()
	flags.StringSliceVar(&f.Gates, "gate", nil,
		"a `FIGURE` that can fail the comparison (repeatable; default: those of ack and delivery, and the relay's CPU and memory)")
	flags.Func("tolerance", "the `SHARE` by which a figure may change and still be the same, or FIGURE=SHARE for one (repeatable; default 10%)",
		f.SetTolerance)
	flags.Func("floor", "a change that is too small to count, as `FIGURE=AMOUNT`, such as ack.p50=1ms (repeatable; default relay_peak_memory=4MiB)",
		f.SetFloor)
	flags.BoolVar(&f.RequireDecision, "require-decision", false, "exit 3 if a gated figure is undecided")
}

// presentComparison prints a comparison, and writes its files into out unless that is empty.
func presentComparison(c *results.Comparison, base, changed compare.Side, out string, parts ...results.CommandPart) (err error) {
	a := compare.Answer(c)
	a.AddParts(parts)
	if out != "" {
		err = errors.Join(compare.Save(out, c), plots.Comparison(out, a, base, changed, c))
	}
	return outcome(a.Verdict, announce(a, out, err))
}

func overlayOnly(base, changed compare.Side, out string) error {
	if out == "" {
		return usage(errors.New("--overlay-only needs --out, for the plot"))
	}
	if base[0].Summary.Engine != changed[0].Summary.Engine {
		return usage(compare.ErrEngines)
	}
	if err := results.Claim(out); err != nil {
		return usage(err)
	}
	a := display.Answer{
		Name: "overlay", Unjudged: true, Leads: true, Modelled: base[0].Summary.Modelled(),
		Headline: fmt.Sprintf("No verdict: %s and %s are only drawn together, in plots/overlay.png.", base[0].Summary.Scenario, changed[0].Summary.Scenario),
	}
	return outcome(results.Pass, announce(a, out, plots.Comparison(out, a, base, changed, nil)))
}

func compareCommand() *cobra.Command {
	var gate gateFlags
	var out string
	var overlay bool
	cmd := &cobra.Command{
		Use:   "compare BASE NEW",
		Short: "Say whether the new runs are worse than the base",
		Long: `Compare two folders written by run --repeat. Six repeats a side are enough for a verdict.
It exits 1 if the new side is slower, or hangs, crashes or fails a check more often. It exits 3 if the runs are too few,
or could hide a doubling. Runs with different settings, and copies of one run, are refused.`,
		Example: "  wealdsim compare results/baselines/steady results/runs/new --out comparison",
		Args:    cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			base, errBase := compare.Open(args[0])
			changed, errNew := compare.Open(args[1])
			if err := errors.Join(errBase, errNew); err != nil {
				return usage(err)
			}
			if overlay {
				return overlayOnly(base, changed, out)
			}
			c, err := compare.Compare(base, changed, gate.Options)
			if err == nil && out != "" {
				err = results.Claim(out)
			}
			if err != nil {
				return usage(err)
			}
			return presentComparison(c, base, changed, out)
		},
	}
	gate.add(cmd)
	cmd.Flags().StringVar(&out, "out", "", "write a report, Markdown, JUnit and benchstat input into `DIR`, which must be empty")
	cmd.Flags().BoolVar(&overlay, "overlay-only", false, "draw the latencies of both sides, even of unlike scenarios, and give no verdict")
	return cmd
}
