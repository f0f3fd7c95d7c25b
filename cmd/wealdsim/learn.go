package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"
	_ "time/tzdata" // A container may have no time zones of its own.

	"github.com/spf13/cobra"

	"wealdsim/results"
	"wealdsim/sim"
)

func learnCommand() *cobra.Command {
	var l sim.Learning
	var queries []string
	var zone string
	cmd := &cobra.Command{
		Use:   "learn",
		Short: "Describe a relay that is in use as a scenario",
		Long: `Print a scenario with the people, channels, history, traffic and last week of a relay that is in use.
With --prometheus, it sets the measured CPU beside the model's, and size then corrects its costs by that.
Each figure is marked as measured or guessed. Workspaces that wealdsim made are left out.
It reads only counts, sizes and times, in one read-only transaction of two minutes at most, and prints no identifier.`,
		Example: `  wealdsim learn --database-url postgres://reader@db/relay > ours.yaml
  wealdsim learn --prometheus http://prometheus:9090 --query 'relay_cpu=rate(process_cpu_seconds_total{job="relay"}[1m])' --out week > ours.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if l.DatabaseURL = cmp.Or(l.DatabaseURL, os.Getenv(databaseVariable)); l.DatabaseURL == "" {
				return usage(errors.New("give --database-url, or set " + databaseVariable))
			}
			if l.Queries, err = parseQueries(queries); err != nil {
				return err
			}
			if l.Zone, err = time.LoadLocation(cmp.Or(zone, "Local")); err != nil {
				return usage(fmt.Errorf("--time-zone %.60q: write it like Europe/Berlin or UTC", zone))
			}
			scenario, err := sim.Learn(cmd.Context(), l)
			_, unwritten := stdout.Write(scenario)
			if l.Out != "" && scenario != nil {
				fmt.Fprintln(os.Stderr, "Report: "+reportIn(l.Out))
			}
			return outcome(results.Pass, errors.Join(err, unwritten))
		},
	}
	cmd.Flags().StringVar(&l.DatabaseURL, "database-url", "", "the relay's PostgreSQL, as a `URL` (or "+databaseVariable+")")
	cmd.Flags().StringVar(&l.Prometheus, "prometheus", "", "read the last week's CPU from the Prometheus at this `URL`, with --query")
	cmd.Flags().StringArrayVar(&queries, "query", nil, "a `GAUGE=PROMQL` for relay_cpu, database_cpu or a limit such as relay_cpu_limit, as for run (repeatable)")
	cmd.Flags().StringVar(&zone, "time-zone", "", "tell times in this `ZONE`, such as Europe/Berlin (default: this machine's)")
	cmd.Flags().StringVar(&l.Out, "out", "", "write report.html with plots of the week into `DIR`, which must be empty")
	return cmd
}
