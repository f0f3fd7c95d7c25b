package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"wealdsim/internal/terminal"
	"wealdsim/plots"
	"wealdsim/results"
	"wealdsim/sim"
)

func runCommand() *cobra.Command {
	var scenario scenarioFlags
	var target targetFlags
	var opts sim.Options
	cmd := &cobra.Command{
		Use:   "run [SCENARIO|FILE]",
		Short: "Run a scenario, and judge the relay",
		Long:  "Run a scenario (mixed, unless one is named) against the embedded hub or a real relay, and write a report.",
		Example: `  wealdsim run
  wealdsim run steady --devices 5000 --duration 2min
  wealdsim run mixed --relay-bin ./wealdrelay
  wealdsim run smoke --target wss://staging.example.com/relay --database-url postgres://relay@db/relay`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := scenario.load(args, "mixed")
			if err != nil {
				return err
			}
			if opts.Target, err = target.target(); err != nil {
				return err
			}
			var bar terminal.Progress
			opts.Out, opts.Progress = outDir(opts.Out, s.Name), showProgress(&bar)
			r, err := sim.Run(cmd.Context(), s, opts)
			bar.Clear()
			return present(r, opts.Out, err)
		},
	}
	scenario.add(cmd)
	target.add(cmd)
	addOut(cmd, &opts.Out)
	addVirtual(cmd, &opts)
	return cmd
}

// present prints a result, draws its report, and returns the command's outcome. The result may be nil.
func present(r *results.Result, dir string, err error) error {
	if r == nil {
		return outcome(results.Inconclusive, err)
	}
	terminal.Summary(os.Stdout, r.Summary)
	undrawn := plots.Report(dir, r)
	if undrawn == nil {
		terminal.Lines(os.Stdout, "Report: "+filepath.Join(dir, "report.html"))
	}
	return outcome(r.Summary.Verdict, errors.Join(err, undrawn))
}
