package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"wealdsim/sim"
)

func cleanupCommand() *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use:   "cleanup",
		Short: "Remove the workspaces that killed runs left in a relay's database",
		Long: "Remove the workspaces that killed runs left in a relay's database. " +
			"It touches no other workspace, nor those of a run that is still going. " +
			"It watches a run for 10 s before it takes it for dead.",
		Example: "  wealdsim cleanup --database-url postgres://relay@db/relay",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			url = cmp.Or(url, os.Getenv(databaseVariable))
			if url == "" {
				return usage(errors.New("name the relay's database with --database-url or " + databaseVariable))
			}
			removed, live, err := sim.Cleanup(cmd.Context(), url)
			if err != nil {
				return exit{exitInconclusive, err}
			}
			fmt.Printf("Workspaces removed: %d. Runs still going, and left alone: %d.\n", removed, live)
			return nil
		},
	}
	cmd.Flags().StringVar(&url, "database-url", "", "the relay's PostgreSQL, as a `URL` (or "+databaseVariable+")")
	return cmd
}
