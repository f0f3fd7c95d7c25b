package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"wealdsim/internal/display"
	"wealdsim/internal/terminal"
	"wealdsim/internal/words"
	"wealdsim/plots"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
	"wealdsim/sim/capacity"
)

func capacityCommand() *cobra.Command {
	var scenario scenarioFlags
	var target targetFlags
	var opts capacity.Options
	var devices, groupSize [2]scenarios.Count
	var writeRate [2]scenarios.Rate
	var history string
	cmd := &cobra.Command{
		Use:   "capacity [SCENARIO|FILE]",
		Short: "Find the greatest load that holds, and what gives out",
		Long: `Find the greatest load at which a scenario (steady, unless one is named) passes, and name the bottleneck.
Unless the scenario has a service level or thresholds of its own, ack and delivery p99 must be within 250 ms.
Short runs then fit the costs that size and --calibration use.

A search that was stopped resumes when the same command is run again with the same --out, on the same relay.`,
		Example: `  wealdsim capacity --duration 20s
  wealdsim capacity --relay-bin ./wealdrelay --relay-cpus 0 --duration 20s --out results/runs/one-core
  wealdsim capacity --vary write-rate --devices 2000`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (ending error) {
			if history != "" {
				scenario.set = append(scenario.set, "population.history="+history)
			}
			s, err := scenario.load(args, "steady")
			if err != nil {
				return err
			}
			opts.Run.Target, err = target.target()
			if err != nil {
				return err
			}
			for vary, bounds := range map[string][2]float64{
				"devices":    {float64(devices[0]), float64(devices[1])},
				"group-size": {float64(groupSize[0]), float64(groupSize[1])},
				"write-rate": {60 * float64(writeRate[0]), 60 * float64(writeRate[1])},
			} {
				if vary == opts.Vary {
					opts.Least, opts.Most = bounds[0], bounds[1]
				} else if bounds != [2]float64{} {
					return usage(fmt.Errorf("--min-%[1]s and --max-%[1]s need --vary %[1]s", vary))
				}
			}
			var bar terminal.Progress
			done, err := showRuns(cmd, &opts.Run, &bar)
			if err != nil {
				return err
			}
			defer func() { done(ending) }()
			opts.Run.Out, opts.Run.Command = outDir(opts.Run.Out, "capacity-"+s.Name), trialCommand(cmd)
			opts.Report = func(name string, t results.Trial) {
				bar.Clear()
				terminal.Lines(os.Stderr, trialLine(name, t))
			}
			c, err := capacity.Search(cmd.Context(), s, opts)
			bar.Clear()
			if c == nil {
				return outcome(results.Inconclusive, err)
			}
			return outcome(display.OfCapacity(c).Verdict, errors.Join(err, presentCapacity(c, opts.Run.Out)))
		},
	}
	scenario.add(cmd)
	target.add(cmd)
	addOut(cmd, &opts.Run.Out)
	addEngine(cmd, &opts.Run)
	flags := cmd.Flags()
	flags.StringVar(&opts.Vary, "vary", "devices", "`WHAT` to search over: devices, group-size or write-rate")
	for i, bound := range [2][2]string{{"min", "least"}, {"max", "greatest"}} {
		flags.Var(unit(&devices[i]), bound[0]+"-devices", "the "+bound[1]+" number of devices to try, as `N`")
		flags.Var(unit(&groupSize[i]), bound[0]+"-group-size", "the "+bound[1]+" group size to try, as `N`")
		flags.Var(unit(&writeRate[i]), bound[0]+"-write-rate", "the "+bound[1]+" `RATE` to try from each writer, such as 30/min")
	}
	flags.StringVar(&history, "history", "", "first fill each group with `N` envelopes, to stand for an aged database")
	flags.BoolVar(&opts.SkipCosts, "skip-costs", false, "leave out the runs that fit the costs")
	return cmd
}

// trialLine reports a run that has just ended. A run with no load is a cost run, whose verdict decides nothing.
func trialLine(name string, t results.Trial) string {
	if t.Load == 0 {
		return name + ": done."
	}
	return fmt.Sprintf("%s at %s: %s. %s", name, words.Number(t.Load), t.Verdict, t.Reason)
}

func presentCapacity(c *results.Capacity, dir string) error {
	sim.AddEdge(c, dir)
	return announce(display.OfCapacity(c), dir, plots.Capacity(dir, c))
}
