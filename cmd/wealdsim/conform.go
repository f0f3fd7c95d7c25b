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
		Long: `Probe each promise that a relay makes, with every check, in about two minutes, or longer for a --target.
A relay that wealdsim starts is started several times, side by side, with the settings that each probe needs.
With --key or --stock it keeps within the 256 connections that a relay allows by default.`,
		Example: "  wealdsim conform\n  wealdsim conform --relay-bin ./wealdrelay --allow-fail wealdrelay-0.1.27",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (ending error) {
			allowed, err := parseAllowances(allowFail)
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
