package main

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"wealdsim/internal/compare"
	"wealdsim/internal/terminal"
	"wealdsim/results"
	"wealdsim/sim"
)

func compareRelaysCommand() *cobra.Command {
	var scenario scenarioFlags
	var target targetFlags
	var gate gateFlags
	var out string
	var repeat int
	cmd := &cobra.Command{
		Use:   "compare-relays BASE_BIN NEW_BIN [SCENARIO|FILE]",
		Short: "Run two relay binaries in turns, and compare them",
		Long: "Run a scenario (steady, unless one is named) against two wealdrelay binaries in turns, " +
			"so that a noisy machine cancels out, and compare them.",
		Example: "  wealdsim compare-relays ./wealdrelay-main ./wealdrelay-branch --duration 20s --out comparison",
		Args:    cobra.RangeArgs(2, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := scenario.load(args[2:], "steady")
			if err != nil {
				return err
			}
			var bar terminal.Progress
			var sides [2]sim.Options
			out = outDir(out, "compare-"+s.Name)
			for i, name := range []string{"base", "new"} {
				target.RelayBin = args[i]
				sides[i] = sim.Options{Out: filepath.Join(out, name), Progress: showProgress(&bar)}
				sides[i].Target, err = target.target()
				if err != nil {
					return err
				}
			}
			if err := cmp.Or(compare.CheckGates(gate.gates), sim.Check(s, sides[0]), sim.Check(s, sides[1])); err != nil {
				return usage(err)
			}
			if err := results.Claim(out); err != nil {
				return usage(err)
			}
			_, err = sim.Repeat(cmd.Context(), s, repeat, func(dir string, r *results.Result) error {
				bar.Clear()
				terminal.Repeat(os.Stderr, dir, r.Summary)
				return nil
			}, sides[:]...)
			bar.Clear()
			if err != nil {
				return outcome(results.Inconclusive, err)
			}
			return gate.compare(sides[0].Out, sides[1].Out, out, false)
		},
	}
	scenario.add(cmd)
	target.addStarted(cmd)
	gate.add(cmd)
	addOut(cmd, &out)
	cmd.Flags().IntVar(&repeat, "repeat", 6, "run each binary `N` times")
	return cmd
}
