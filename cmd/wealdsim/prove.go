package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"wealdsim/internal/terminal"
	"wealdsim/plots"
	"wealdsim/results"
	"wealdsim/sim"
	"wealdsim/sim/capacity"
)

// proofFlags ask size to run the fleet on a real stack.
type proofFlags struct {
	asked bool
	sim.Target
	// shown has the Progress and the Dashboard that follow the run.
	shown sim.Options
	bar   terminal.Progress
}

func (f *proofFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.asked, "prove", false, "time a working day and a restart of the real relay on this machine, and correct the answer by them")
	flags.StringVar(&f.RelayBin, "relay-bin", "", "the wealdrelay that --prove starts, as a `PATH`")
	flags.StringVar(&f.Proxy, "proxy", "", "the `NAME` of the proxy that --prove starts (default: caddy, if it is installed)")
	flags.StringVar(&f.StorageBin, "storage-bin", "", "the MinIO that --prove starts, as a `PATH` (default: minio, if it is installed)")
	addDashboard(cmd)
}

func (f *proofFlags) check() error {
	if f.asked != (f.RelayBin != "") || (!f.asked && f.Proxy+f.StorageBin != "") {
		return errors.New("--prove needs --relay-bin, and --relay-bin, --proxy and --storage-bin need --prove")
	}
	return nil
}

// show is showRuns for the proof. out is the size's own folder, whose report the page turns into.
func (f *proofFlags) show(cmd *cobra.Command, out string) (done func(error), err error) {
	if !f.asked && cmd.Flags().Changed(dashboardFlag) {
		return nil, usage(errors.New("--dashboard needs --prove, since a size alone makes no run"))
	}
	f.shown.Out = out
	return showRuns(cmd, &f.shown, &f.bar)
}

// prove returns the answer as it was if no run was asked for, or if none could be made.
func (f *proofFlags) prove(ctx context.Context, answer *capacity.Answer, out string) (*capacity.Answer, results.Verdict, error) {
	if !f.asked {
		return answer, results.Pass, nil
	}
	if _, err := exec.LookPath("caddy"); err == nil && f.Proxy == "" {
		f.Proxy = "caddy"
	}
	if path, err := exec.LookPath("minio"); err == nil && f.StorageBin == "" {
		f.StorageBin = path
	}
	defer f.bar.Clear()
	opts := sim.Options{
		Target: f.Target, Progress: f.shown.Progress, Dashboard: f.shown.Dashboard, Part: "the proof",
		Warn: func(text string) { terminal.Lines(os.Stderr, text) },
	}
	if out != "" {
		opts.Out = filepath.Join(out, "proof")
	}
	proved, verdict, err := capacity.Prove(ctx, answer, opts)
	if r, missing := results.Open(opts.Out); out != "" && missing == nil {
		err = errors.Join(err, plots.Report(opts.Out, r))
	}
	return proved, verdict, err
}
