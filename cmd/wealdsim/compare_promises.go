package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"wealdsim/internal/compare"
	"wealdsim/internal/terminal"
	"wealdsim/plots"
	"wealdsim/results"
	"wealdsim/sim"
)

// promiseFlags is what --conform adds to compare-relays.
type promiseFlags struct {
	on       bool
	promises *compare.Promises
	parts    []results.CommandPart
}

func (g *promiseFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&g.on, "conform", false, "also run the promises on both binaries, and fail if one is lost")
	cmd.Example += "\n  wealdsim compare-relays ./wealdrelay-main ./wealdrelay-branch --conform --out comparison"
}

// run probes both builds, into base and new under out/conform. They take turns, since the probes that compare latencies need the machine to themselves.
func (g *promiseFlags) run(cmd *cobra.Command, sides [2]sim.Options, out string) {
	var runs [2]compare.Conformance
	var bar terminal.Progress
	show := showProgress(&bar)
	for i, name := range []string{"base", "new"} {
		opts := sim.Options{Target: sides[i].Target, Out: filepath.Join(out, "conform", name), Progress: func(p sim.Progress) {
			p.Health.Failed = "" // a failure may be one that both builds share
			show(p)
		}}
		opts.Dashboard, opts.Part = sides[i].Dashboard, promisesOf(i)
		runs[i] = probePromises(cmd.Context(), opts)
	}
	bar.Clear()
	g.promises = compare.ComparePromises(runs[0], runs[1])
}

func probePromises(ctx context.Context, opts sim.Options) compare.Conformance {
	r, err := sim.Conform(ctx, opts)
	if r != nil {
		if err := plots.Report(opts.Out, r); err != nil {
			terminal.Lines(os.Stderr, "no report of the promises: "+err.Error())
		}
	}
	return compare.Conformance{Result: r, Err: err}
}

// report takes the comparison of speed, or else what kept that from being made. It adds the promises, and returns how the command ends.
func (g *promiseFlags) report(speed *results.Comparison, runs [2]compare.Side, out string, err error) error {
	both := compare.Combined{Promises: g.promises, Compared: speed, SpeedErr: err}
	a := both.Answer()
	a.AddParts(g.parts)
	written := errors.Join(both.Save(out), plots.Comparison(out, a, runs[0], runs[1], speed))
	return outcome(a.Verdict, errors.Join(err, announce(a, out, written)))
}
