package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"wealdsim/internal/terminal"
	"wealdsim/internal/words"
	"wealdsim/sim"
)

func validateCommand() *cobra.Command {
	var scenario scenarioFlags
	var resolved bool
	cmd := &cobra.Command{
		Use:     "validate FILE",
		Short:   "Check a scenario without running it",
		Example: "  wealdsim validate mine.yaml\n  wealdsim validate mixed --duration 30s --print",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			s, err := scenario.load(args, "")
			if err != nil {
				return err
			}
			// Virtual time can run whatever any target can.
			if err := sim.Check(s, sim.Options{Virtual: true}); err != nil {
				return usage(fmt.Errorf("%s: %w", args[0], err))
			}
			if resolved {
				_, err = stdout.Write(s.YAML())
				return usage(err)
			}
			terminal.Lines(stdout, fmt.Sprintf("%s is valid: %s devices for %s, with %d events.",
				s.Name, words.Count(int(s.Population.Devices)), s.Duration, len(s.Events)))
			return nil
		},
	}
	scenario.add(cmd)
	cmd.Flags().BoolVar(&resolved, "print", false, "print the scenario with every default filled in")
	return cmd
}
