package main

import (
	"github.com/spf13/cobra"

	"wealdsim/internal/terminal"
	"wealdsim/sim"
)

func conformCommand() *cobra.Command {
	var target targetFlags
	var opts sim.Options
	var allowFail []string
	cmd := &cobra.Command{
		Use:   "conform",
		Short: "Probe each promise that a relay makes",
		Long: `Probe each promise that a relay makes, with every check, in about four minutes.
A relay that wealdsim starts is also started with presence off, with a small cap, and as a declared second instance.
With --key or --stock it keeps within the 256 connections that a relay allows by default.`,
		Example: "  wealdsim conform\n  wealdsim conform --relay-bin ./wealdrelay --allow-fail downgrade-is-told",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (ending error) {
			allowed, err := parseChecks(allowFail)
			if err != nil {
				return err
			}
			opts.Target, err = target.target()
			if err != nil {
				return err
			}
			var bar terminal.Progress
			done, err := showRuns(cmd, &opts, &bar)
			if err != nil {
				return err
			}
			defer func() { done(ending) }()
			opts.Out, opts.Command = outDir(opts.Out, "conform"), commandLine(cmd, nil)
			r, err := sim.Conform(cmd.Context(), opts, allowed...)
			bar.Clear()
			return present(r, opts.Out, err)
		},
	}
	target.add(cmd)
	addAllowFail(cmd, &allowFail)
	addOut(cmd, &opts.Out)
	addEngine(cmd, &opts)
	return cmd
}
