package main

import (
	"github.com/spf13/cobra"

	"wealdsim/results"
	"wealdsim/sim"
)

func mergeCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "merge DIR...",
		Short: "Add up the shards of a run, and judge the whole",
		Example: `  wealdsim run steady --shard 1/2 --out part-1
  wealdsim run steady --shard 2/2 --out part-2
  wealdsim merge part-1 part-2 --out whole`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			var shards []*results.Result
			for _, dir := range args {
				r, err := results.Open(dir)
				if err != nil {
					return usage(err)
				}
				shards = append(shards, r)
			}
			out = outDir(out, shards[0].Summary.Scenario)
			r, err := sim.Merge(shards, out)
			return present(r, out, err)
		},
	}
	addOut(cmd, &out)
	return cmd
}
