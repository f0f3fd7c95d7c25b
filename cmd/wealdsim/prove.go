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
}

func (f *proofFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.asked, "prove", false, "time a working day and a restart of the real relay on this machine, and correct the answer by them")
	flags.StringVar(&f.RelayBin, "relay-bin", "", "the wealdrelay that --prove starts, as a `PATH`")
	flags.StringVar(&f.Proxy, "proxy", "", "the `NAME` of the proxy that --prove starts (default: caddy, if it is installed)")
	flags.StringVar(&f.StorageBin, "storage-bin", "", "the MinIO that --prove starts, as a `PATH` (default: minio, if it is installed)")
}

func (f *proofFlags) check() error {
	if f.asked != (f.RelayBin != "") || (!f.asked && f.Proxy+f.StorageBin != "") {
		return errors.New("--prove needs --relay-bin, and --relay-bin, --proxy and --storage-bin need --prove")
	}
	return nil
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
	var bar terminal.Progress
	defer bar.Clear()
	opts := sim.Options{Target: f.Target, Progress: showProgress(&bar), Warn: func(text string) { terminal.Lines(os.Stderr, text) }}
	if out != "" {
		opts.Out = filepath.Join(out, "proof")
	}
	proved, verdict, err := capacity.Prove(ctx, answer, opts)
	if r, missing := results.Open(opts.Out); out != "" && missing == nil {
		err = errors.Join(err, plots.Report(opts.Out, r))
	}
	return proved, verdict, err
}
