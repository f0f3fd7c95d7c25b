package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"wealdsim/internal/terminal"
	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

func exploreCommand() *cobra.Command {
	var opts sim.Options
	var allowFail []string
	var out string
	var first uint64
	seeds, limit := scenarios.Count(1000), scenarios.Duration(time.Minute)
	cmd := &cobra.Command{
		Use:   "explore",
		Short: "Try many seeds with random faults in virtual time, and shrink what fails",
		Long: `Run many seeds in virtual time, on all cores, each with a small fleet and a timeline of faults invented from it.
The first failure of each kind is shrunk to a small scenario file that fails in the same way.`,
		Example: "  wealdsim explore\n  wealdsim explore --hub-profile wealdrelay --seeds 200",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			allowed, err := parseChecks(allowFail)
			if err != nil {
				return err
			}
			_, absent := os.Stat(out)
			out = outDir(out, "explore")
			if err := results.Claim(out); err != nil {
				return usage(err)
			}
			if absent != nil {
				defer os.Remove(out) // succeeds only if nothing was found
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), limit.D())
			defer cancel()
			var bar terminal.Progress
			opts.Progress = showProgress(&bar)
			found, err := sim.Explore(ctx, first, int(seeds), opts, allowed...)
			bar.Clear()
			if err != nil {
				return outcome(results.Inconclusive, err)
			}
			terminal.Lines(stdout, fmt.Sprintf("%s seeds from %d, in virtual time: %s failed, and %s were inconclusive.",
				words.Count(found.Seeds), first, words.Count(found.Failed), words.Count(len(found.Inconclusive))))
			if found.Idle > 0 {
				terminal.Lines(stdout, fmt.Sprintf("Seeds whose own faults left a check with nothing to judge: %s.", words.Count(found.Idle)))
			}
			if err := saveDoubts(found, out, opts.Target.HubProfile); err != nil {
				return outcome(results.Inconclusive, err)
			}
			switch {
			case found.Failed > 0:
				return outcome(results.Fail, saveFindings(found, out, opts.Target.HubProfile))
			case cmd.Context().Err() != nil || len(found.Inconclusive)+found.Idle == found.Seeds:
				return outcome(results.Inconclusive, nil)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.Var(unit(&seeds), "seeds", "try `N` seeds at most")
	flags.Uint64Var(&first, "seed", 1, "the first seed, as `N`")
	flags.Var(unit(&limit), "time-limit", "start no more seeds after this `time`")
	flags.StringVar(&opts.Target.HubProfile, "hub-profile", "reference", "the hub's rules, by `NAME`: reference or wealdrelay")
	addAllowFail(cmd, &allowFail)
	addOut(cmd, &out)
	return cmd
}

func saveDoubts(found sim.Exploration, dir, profile string) error {
	for _, d := range found.Doubts {
		path := filepath.Join(dir, fmt.Sprintf("inconclusive-%d.yaml", d.Seed))
		if err := os.WriteFile(path, d.Scenario.YAML(), 0o644); err != nil {
			return err
		}
		terminal.Lines(stdout, "", fmt.Sprintf("Seed %d was inconclusive: %s", d.Seed, d.Reason),
			fmt.Sprintf("  wealdsim run %s --hub-profile %s --virtual", words.ShellWord(path), profile))
	}
	return nil
}

func saveFindings(found sim.Exploration, dir, profile string) error {
	for i, f := range found.Findings {
		path := filepath.Join(dir, fmt.Sprintf("%d-%s.yaml", i+1, f.Check))
		if err := os.WriteFile(path, f.Scenario.YAML(), 0o644); err != nil {
			return err
		}
		run := "wealdsim run " + words.ShellWord(path)
		terminal.Lines(stdout, "",
			fmt.Sprintf("%s: %s", f.Check, f.Witness.What),
			fmt.Sprintf("  seed %d, shrunk to %d devices, %s and events: %d",
				f.Seed, f.Scenario.Population.Devices, f.Scenario.Duration, len(f.Scenario.Events)),
			fmt.Sprintf("  in virtual time:  %s --hub-profile %s --virtual", run, profile),
			fmt.Sprintf("  on sockets:       %s --hub-profile %s", run, profile),
			fmt.Sprintf("  on a real relay:  %s --relay-bin PATH", run))
	}
	return nil
}
