package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"wealdsim/internal/terminal"
	"wealdsim/plots"
	"wealdsim/results"
)

func reportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "report DIR",
		Short:   "Draw the report again from a stored result",
		Long:    "Draw report.html and the plots again from a stored result, also one that a killed run left. It exits 0 once they are drawn, whatever the verdict.",
		Example: "  wealdsim report results/runs/mixed-20260101-120000",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			r, err := results.Open(args[0])
			if err != nil {
				return usage(err)
			}
			terminal.Summary(os.Stdout, r.Summary)
			if err := plots.Report(args[0], r); err != nil {
				return exit{exitInconclusive, err}
			}
			terminal.Lines(os.Stdout, "Report: "+filepath.Join(args[0], "report.html"))
			return nil
		},
	}
}
