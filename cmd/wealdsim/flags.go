package main

import (
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"wealdsim/internal/terminal"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

// scenarioFlags change a scenario from the command line.
type scenarioFlags struct {
	devices, duration, seed, slow string
	set, allowFail                []string
}

func (f *scenarioFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.devices, "devices", "", "how many devices, as `N`; channels scale with it")
	flags.StringVar(&f.duration, "duration", "", "measured `time` after all devices have connected; events scale with it")
	flags.StringVar(&f.seed, "seed", "", "the `N` that picks writers, the moments of beats and whom faults hit")
	flags.StringArrayVar(&f.set, "set", nil, "change a setting, as `key=value`, such as writers.rate=30/min (repeatable)")
	addAllowFail(cmd, &f.allowFail)
	cmd.ValidArgsFunction = cobra.FixedCompletions(scenarios.Names(), cobra.ShellCompDirectiveDefault)
}

// load reads the scenario that args name, or else the one given.
func (f *scenarioFlags) load(args []string, otherwise string) (scenarios.Scenario, error) {
	overrides := slices.Clone(f.set)
	for _, o := range [][2]string{{"population.devices", f.devices}, {"duration", f.duration}, {"seed", f.seed}, {"slow", f.slow}} {
		if o[1] != "" {
			overrides = append(overrides, o[0]+"="+o[1])
		}
	}
	s, err := scenarios.Load(append(args, otherwise)[0], overrides...)
	if err != nil {
		return s, usage(err)
	}
	if pop := s.Population; f.devices != "" && !pop.OneWorkspace && pop.Devices > pop.WorkspaceSize {
		terminal.Lines(os.Stderr, "--devices changes the number of workspaces here, and not their size. "+
			"To grow one workspace, add --set population.one_workspace=yes.")
	}
	warnOfSize(s)
	allowed, err := parseAllowances(f.allowFail)
	s.AllowFail = append(s.AllowFail, allowed...)
	return s, err
}

func warnOfSize(s scenarios.Scenario) {
	if warning := s.Warning(); warning != "" {
		terminal.Lines(os.Stderr, warning)
	}
}

func addAllowFail(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringSliceVar(names, "allow-fail", nil, "a known `FAULT` that does not fail the run: a release, such as wealdrelay-0.1.27, or CHECK:CELL (repeatable)")
	all := strings.Split(results.Allowances(results.Releases()).String(), ",")
	_ = cmd.RegisterFlagCompletionFunc("allow-fail", cobra.FixedCompletions(all, cobra.ShellCompDirectiveNoFileComp))
}

func parseAllowances(texts []string) (names []results.CheckName, err error) {
	for _, text := range texts {
		name, err := scenarios.ParseAllowance(text)
		if err != nil {
			return nil, usage(err)
		}
		names = append(names, name)
	}
	return names, nil
}

func addEngine(cmd *cobra.Command, opts *sim.Options) {
	var said sync.Map // so that a command which makes many runs says each thing once
	opts.Warn = func(text string) {
		if _, again := said.LoadOrStore(text, true); !again {
			terminal.Lines(os.Stderr, text)
		}
	}
	cmd.Flags().BoolVar(&opts.Virtual, "virtual", false, "run in virtual time, with no sockets; every figure is then modelled")
	cmd.Flags().StringVar(&opts.Calibration, "calibration", "",
		"give the virtual relay the costs from a capacity search's `DIR`, or wealdrelay-0.1.27 (default: it takes no time)")
	cmd.Flags().IntVar(&opts.Cores, "cores", 0, "give the calibrated relay `N` cores (default: as many as were measured)")
	cmd.Flags().IntVar(&opts.Loops, "loops", 0,
		"share each process's devices among `N` event loops (default: as many as the load needs and the machine allows)")
	cmd.Flags().IntVar(&opts.Workers, "workers", 0, "spread the devices over `N` worker processes on this machine")
	cmd.Flags().IntVar(&opts.RemoteWorkers, "remote-workers", 0,
		"and over `N` that join with wealdsim worker; the token comes from "+sim.TokenVariable)
	cmd.Flags().StringVar(&opts.NATS.Listen, "nats-listen", "",
		"the `ADDR` of the embedded NATS server, for remote workers (default: a free port on loopback)")
	cmd.Flags().StringVar(&opts.NATS.CertFile, "nats-cert", "", "serve TLS there with this certificate `FILE` (default: one that is made from the token)")
	cmd.Flags().StringVar(&opts.NATS.KeyFile, "nats-key", "", "and this key `FILE`")
	addDashboard(cmd)
	addWorkerFlags(cmd, &opts.NATS, &opts.SourceAddresses)
	cmd.Flags().StringVar(&opts.MetricsListen, "metrics-listen", "",
		"serve live Prometheus metrics on `ADDR`; a port alone means loopback")
}
