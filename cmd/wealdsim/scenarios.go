package main

import (
	"github.com/spf13/cobra"

	"wealdsim/internal/terminal"
	"wealdsim/scenarios"
)

func scenariosCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "scenarios [NAME]",
		Short:     "List the built-in scenarios, or print one to edit",
		Example:   "  wealdsim scenarios\n  wealdsim scenarios steady > mine.yaml",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: scenarios.Names(),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				source, err := scenarios.Source(args[0])
				if err == nil {
					_, err = stdout.Write(source)
				}
				return usage(err)
			}
			var rows [][]string
			for _, name := range scenarios.Names() {
				s, err := scenarios.Load(name)
				if err != nil {
					return usage(err)
				}
				rows = append(rows, []string{name, s.Description})
			}
			terminal.Table(stdout, rows)
			return nil
		},
	}
}
