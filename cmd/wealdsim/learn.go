package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"wealdsim/results"
	"wealdsim/sim"
)

func learnCommand() *cobra.Command {
	var databaseURL string
	cmd := &cobra.Command{
		Use:   "learn",
		Short: "Describe a relay that is in use as a scenario",
		Long: `Print a scenario with the people, channels, history, traffic and busiest hour of a relay that is in use.
Each figure is marked as measured or guessed. Workspaces that wealdsim made are left out.
It reads only counts, sizes and times, in one read-only transaction of two minutes at most, and prints no identifier.`,
		Example: "  wealdsim learn --database-url postgres://reader@db/relay > ours.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if databaseURL = cmp.Or(databaseURL, os.Getenv(databaseVariable)); databaseURL == "" {
				return usage(errors.New("give --database-url, or set " + databaseVariable))
			}
			scenario, err := sim.Learn(cmd.Context(), databaseURL)
			if err == nil {
				_, err = stdout.Write(scenario)
			}
			return outcome(results.Pass, err)
		},
	}
	cmd.Flags().StringVar(&databaseURL, "database-url", "", "the relay's PostgreSQL, as a `URL` (or "+databaseVariable+")")
	return cmd
}
