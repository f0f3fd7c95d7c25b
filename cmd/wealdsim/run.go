package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"wealdsim/internal/display"
	"wealdsim/internal/terminal"
	"wealdsim/plots"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

func runCommand() *cobra.Command {
	var scenario scenarioFlags
	var target targetFlags
	var opts sim.Options
	var repeat int
	var shard string
	cmd := &cobra.Command{
		Use:   "run [SCENARIO|FILE]",
		Short: "Run a scenario, and judge the relay",
		Long:  "Run a scenario (mixed, unless one is named) against the embedded hub or a real relay, and write a report.",
		Example: `  wealdsim run
  wealdsim run steady --devices 5000 --duration 2min
  wealdsim run mixed --relay-bin ./wealdrelay
  wealdsim run upgrade --relay-bin ./old --upgrade-to ./new --proxy caddy
  wealdsim run smoke --target wss://staging.example.com/relay --database-url postgres://relay@db/relay`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (ending error) {
			s, err := scenario.load(args, "mixed")
			if err != nil {
				return err
			}
			opts.Target, err = target.target()
			if err != nil {
				return err
			}
			if shard != "" {
				opts.Shard = &results.Shard{}
				if _, err := fmt.Sscanf(shard+"\n", "%d/%d\n", &opts.Shard.Part, &opts.Shard.Of); err != nil {
					return usage(errors.New("write --shard as I/N, such as 1/4"))
				}
			}
			var bar terminal.Progress
			done, err := showRuns(cmd, &opts, &bar)
			if err != nil {
				return err
			}
			defer func() { done(ending) }()
			opts.Out, opts.Command = outDir(opts.Out, s.Name), commandLine(cmd, args)
			if cmd.Flags().Changed("repeat") {
				return runRepeats(cmd.Context(), s, opts, repeat, &bar)
			}
			r, err := sim.Run(cmd.Context(), s, opts)
			bar.Clear()
			return present(r, opts.Out, err)
		},
	}
	scenario.add(cmd)
	target.add(cmd)
	addOut(cmd, &opts.Out)
	addEngine(cmd, &opts)
	cmd.Flags().StringVar(&shard, "shard", "", "run only part `I/N` of the workspaces, counted from 1, for merge")
	cmd.Flags().StringVar(&scenario.slow, "slow", "", "divide every rate by `N`, so that a small machine can run the whole population")
	cmd.Flags().IntVar(&repeat, "repeat", 1, "run `N` times, each into a subfolder, for compare")
	cmd.Flags().StringVar(&opts.ExportAcks, "export-acks", "",
		"write every envelope's ack to `FILE`, for vegeta report and vegeta plot")
	return cmd
}

func runRepeats(ctx context.Context, s scenarios.Scenario, opts sim.Options, n int, bar *terminal.Progress) error {
	var runs []display.Repeat
	_, err := sim.Repeat(ctx, s, n, func(dir string, r *results.Result) error {
		bar.Clear()
		terminal.Repeat(stdout, dir, r.Summary)
		runs = append(runs, display.Repeat{Folder: filepath.Base(dir), Summary: r.Summary})
		return plots.Report(dir, r)
	}, opts)
	if bar.Clear(); len(runs) == 0 {
		return outcome(results.Inconclusive, err)
	}
	a := display.OfRepeats(runs, n)
	terminal.Lines(stdout, "")
	return outcome(a.Verdict, errors.Join(err, announce(a, opts.Out, plots.Answer(opts.Out, a))))
}

// present prints a result, draws its report, and returns the command's outcome. The result may be nil.
func present(r *results.Result, dir string, err error) error {
	if r == nil {
		// A run that could not be made has left its diagnosis in the folder. The error is part of that.
		stored, missing := results.Open(dir)
		if missing == nil && stored.Summary.NotMade && !errors.Is(err, sim.ErrUsage) {
			err = errors.Join(err, draw(stored, dir))
		}
		return outcome(results.Inconclusive, err)
	}
	return outcome(r.Summary.Verdict, errors.Join(err, draw(r, dir)))
}

func draw(r *results.Result, dir string) error {
	return announce(display.OfRun(r.Summary), dir, plots.Report(dir, r))
}
