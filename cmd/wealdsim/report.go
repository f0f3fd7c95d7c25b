package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"wealdsim/internal/display"
	"wealdsim/plots"
	"wealdsim/results"
	"wealdsim/sim"
)

func reportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "report DIR",
		Short: "Draw the report again from a stored result",
		Long: `Draw report.html and the plots again from a stored run, a folder of repeats or a capacity search, also one that
was killed. It exits 0 once they are drawn, whatever the verdict.`,
		Example: "  wealdsim report results/runs/mixed-20260101-120000",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if _, err := os.Stat(filepath.Join(args[0], results.CapacityFile)); err == nil {
				c, err := results.OpenCapacity(args[0])
				if err != nil {
					return usage(err)
				}
				return outcome(results.Pass, presentCapacity(c, args[0]))
			}
			dirs, err := results.Runs(args[0])
			var repeats []display.Repeat
			for _, dir := range dirs {
				r, err := results.Open(dir)
				if err != nil {
					return usage(err)
				}
				sim.AddMargins(r)
				if err := draw(r, dir); err != nil {
					return exit{exitInconclusive, err}
				}
				if dir != args[0] {
					repeats = append(repeats, display.Repeat{Folder: filepath.Base(dir), Summary: r.Summary})
				}
			}
			if len(repeats) > 0 {
				a := display.OfRepeats(repeats, len(repeats))
				return outcome(results.Pass, announce(a, args[0], plots.Answer(args[0], a)))
			}
			return usage(err)
		},
	}
}
