package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim"
)

func cleanupCommand() *cobra.Command {
	var target targetFlags
	cmd := &cobra.Command{
		Use:   "cleanup",
		Short: "Remove the workspaces that killed runs left in a relay's database, or their devices with --key",
		Long: "Remove the workspaces that killed runs left in a relay's database. " +
			"It touches no other workspace, nor those of a run that is still going. " +
			"It watches a run for 10 s before it takes it for dead. The password may be in PGPASSWORD instead of the URL.\n\n" +
			"With --key and --target it takes the devices of killed runs out of the access set. " + words.Capital(sim.StaysWithKey),
		Example: "  wealdsim cleanup --database-url postgres://relay@db/relay\n" +
			"  wealdsim cleanup --target wss://staging.example.com/relay --key staging.key",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if target.KeyFile != "" || len(target.URLs) > 0 {
				return cleanupByKey(cmd.Context(), target.Target)
			}
			url := cmp.Or(target.DatabaseURL, os.Getenv(databaseVariable))
			if url == "" {
				return usage(errors.New("name the relay's database with --database-url or " + databaseVariable +
					", or give --target and --key for a relay that was founded by key"))
			}
			removed, live, err := sim.Cleanup(cmd.Context(), url)
			if err != nil {
				return exit{exitInconclusive, err}
			}
			fmt.Printf("Workspaces removed: %d. Runs still going, and left alone: %d.\n", removed, live)
			fmt.Println("What runs with --key wrote is not among those: " + sim.StaysWithKey)
			return nil
		},
	}
	cmd.Flags().StringVar(&target.DatabaseURL, "database-url", "", "the relay's PostgreSQL, as a `URL` (or "+databaseVariable+")")
	cmd.Flags().StringArrayVar(&target.URLs, "target", nil, "the relay that the key founded, as a `URL` such as wss://host/relay")
	cmd.Flags().StringVar(&target.KeyFile, "key", "", "the `FILE` with the founder's key")
	cmd.MarkFlagsMutuallyExclusive("database-url", "key")
	target.addDoor(cmd)
	return cmd
}

func cleanupByKey(ctx context.Context, target sim.Target) error {
	swept, err := sim.CleanupByKey(ctx, target)
	if err != nil {
		return outcome(results.Inconclusive, err)
	}
	fmt.Printf("Killed runs whose devices were taken out: %d. Runs still going, and left alone: %d.\n", swept.Dropped, swept.Live)
	fmt.Printf("Groups that stay: %s, of which %s hold a history.\n", words.Count(swept.Groups), words.Count(swept.Aged))
	fmt.Println(words.Capital(sim.StaysWithKey))
	return nil
}
