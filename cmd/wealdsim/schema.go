package main

import (
	"github.com/spf13/cobra"

	"wealdsim/results"
	"wealdsim/scenarios"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of a scenario file, for editors",
		Example: "  wealdsim schema > scenario.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := stdout.Write(scenarios.Schema())
			return outcome(results.Pass, err)
		},
	}
}
