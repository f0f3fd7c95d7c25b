package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"wealdsim/results"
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
			for _, dir := range dirs {
				r, err := results.Open(dir)
				if err != nil {
					return usage(err)
				}
				if err := draw(r, dir); err != nil {
					return exit{exitInconclusive, err}
				}
			}
			return usage(err)
		},
	}
}
