package main

import (
	"os"

	"github.com/spf13/cobra"

	"wealdsim/internal/terminal"
	"wealdsim/results"
	"wealdsim/sim"
)

// addWorkerFlags adds what a worker needs, which a run passes on to those that it starts.
func addWorkerFlags(cmd *cobra.Command, nats *sim.NATS, sources *[]string) {
	flags := cmd.Flags()
	flags.StringVar(&nats.URL, "nats-url", "", "the `URL` of a NATS server with JetStream, which must speak TLS unless it is on loopback")
	flags.StringVar(&nats.CAFile, "nats-ca", "", "trust the certificate authority in this PEM `FILE` for NATS")
	flags.StringSliceVar(sources, "source-address", nil,
		"connect from these local `IP`s in turn, for more ports than one has (repeatable)")
}

func workerCommand() *cobra.Command {
	w := sim.Worker{Log: func(line string) { terminal.Lines(os.Stderr, line) }}
	var tethered bool
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Take a share of runs from another machine",
		Long: "Join the NATS server of a run with --remote-workers, and take a share of its devices from its queue. " +
			"The token comes from " + sim.TokenVariable + ".",
		Example: `  wealdsim worker --nats-url nats://10.0.0.5:4222
  wealdsim run steady --devices 60,000 --target ws://10.0.0.9:8443 --remote-workers 4 --nats-listen 10.0.0.5:4222`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			if tethered {
				ctx = untilStdinCloses(ctx)
			}
			return outcome(results.Pass, w.Serve(ctx))
		},
	}
	addWorkerFlags(cmd, &w.NATS, &w.SourceAddresses)
	cmd.Flags().BoolVar(&w.Once, "once", false, "end after one run")
	addTether(cmd, &tethered)
	return cmd
}
