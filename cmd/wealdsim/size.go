package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"wealdsim/internal/terminal"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
	"wealdsim/sim/capacity"
)

func sizeCommand() *cobra.Command {
	var from, out string
	var set []string
	var after scenarios.Duration
	var proving proofFlags
	question := capacity.Question{Stalled: 0.01, Headroom: 0.3}
	fleet := capacity.Fleet{BeatEvery: scenarios.Duration(20 * time.Second), Writers: scenarios.Writers{Share: 0.2, Rate: 0.1, Size: 512}}
	cmd := &cobra.Command{
		Use:   "size [SCENARIO|FILE]",
		Short: "Say what machine to rent for a fleet",
		Long: `Say what machine to rent for the working day that a scenario describes, from the costs that a capacity search fitted.
The flags that describe a fleet change the scenario. With no scenario, they describe one by themselves.`,
		Example: `  wealdsim size company --devices 2200 --grow 3 --out sizing
  wealdsim size ours.yaml --cores 4 --memory 8GiB --disk 160GB
  wealdsim size team --prove --relay-bin ./wealdrelay
  wealdsim size --from results/runs/one-core --devices 3000 --group-size 12`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (ending error) {
			for _, name := range []string{"grow", "cores", "memory", "disk", "recover-within"} {
				if f := cmd.Flags().Lookup(name); f.Changed && f.Value.String() == f.DefValue {
					return usage(fmt.Errorf("--%s must be above zero", name))
				}
			}
			if cmd.Flags().Changed("after") {
				question.After = &after
			}
			s, errFleet := sizedScenario(cmd, args, fleet, set)
			c, errCosts := sim.OpenCalibration(from)
			if err := errors.Join(errFleet, errCosts, proving.check()); err != nil {
				return usage(err)
			}
			answer, err := capacity.SizeScenario(c, s, question)
			if err == nil && out != "" {
				err = results.Claim(out)
			}
			if err != nil {
				return usage(err)
			}
			done, err := proving.show(cmd, out)
			if err != nil {
				return err
			}
			defer func() { done(ending) }()
			answer, verdict, err := proving.prove(cmd.Context(), answer, out)
			if errors.Is(err, sim.ErrUsage) {
				return usage(err)
			}
			if answer.Write(stdout); out == "" {
				terminal.Lines(stdout, "--out DIR writes the plots, the assumptions, and the settings without which the relay lets in only 256 devices.")
				return outcome(verdict, err)
			}
			if err = errors.Join(err, answer.Save(out)); err == nil {
				terminal.Lines(stdout, "Report: "+reportIn(out))
			}
			return outcome(verdict, err)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&from, "from", "wealdrelay-0.1.27", "the `DIR` of a capacity search, or the name of the one that is built in")
	flags.Var(unit((*scenarios.Count)(&fleet.Devices)), "devices", "devices connected at once, as `N`")
	flags.Var(unit((*scenarios.Count)(&fleet.GroupSize)), "group-size", "devices in each of many separate workspaces, as `N` (default: all are in one)")
	flags.Var(unit(&fleet.BeatEvery), "beat-every", "the `time` between a device's beats")
	flags.Var(unit(&fleet.Writers.Share), "writers", "the `SHARE` of devices that write")
	flags.Var(unit(&fleet.Writers.Rate), "write-rate", "the `RATE` of envelopes from each writer")
	flags.Var(unit(&fleet.Writers.Size), "envelope-size", "the `SIZE` of an envelope")
	flags.StringArrayVar(&set, "set", nil, "change a setting of the scenario, as `key=value` (repeatable)")
	flags.Var(unit(&question.Stalled), "stalled", "the `SHARE` of readers that have stalled at once, in a bad moment")
	flags.Var(unit(&question.Headroom), "headroom", "the `SHARE` of the machine to leave free")
	flags.Var(ageFlag{unitFlag{&after}}, "after", "size the relay at this `age`; 0s is its first day (default 12mo, unless the scenario states an age or a history)")
	flags.Var(unit(&question.RecoverWithin), "recover-within", "the `time` within which every device must be back after a restart (default 5m, unless the scenario states service.return)")
	proving.add(cmd)
	flags.Float64Var(&question.Grow, "grow", 0, "also size a fleet `N` times as large, and name the first wall on the way")
	flags.Float64Var(&question.Cores, "cores", 0, "say how many devices a machine with `N` cores holds, and until which month")
	flags.Var(memoryFlag{&question.Memory}, "memory", "and one with this `SIZE` of memory")
	flags.Var(memoryFlag{&question.Disk}, "disk", "and one with this `SIZE` of disk")
	flags.StringVar(&out, "out", "", "write report.html, size.md, size.json and docker-compose.override.yml into `DIR`, which must be empty")
	return cmd
}

// sizedScenario is the scenario that was named, with the flags that were given, or else the fleet of the flags alone.
func sizedScenario(cmd *cobra.Command, args []string, fleet capacity.Fleet, set []string) (scenarios.Scenario, error) {
	flags := cmd.Flags()
	if len(args) == 0 {
		if !flags.Changed("devices") || len(set) > 0 {
			return scenarios.Scenario{}, errors.New("name a scenario, such as company; without one, give --devices and no --set")
		}
		if flags.Changed("group-size") && fleet.GroupSize == 0 {
			fleet.GroupSize = 1 // which is refused
		}
		return fleet.Scenario()
	}
	for _, f := range [][2]string{
		{"group-size", "population.workspace_size"}, {"beat-every", "beats.every"},
		{"writers", "writers.share"}, {"write-rate", "writers.rate"}, {"envelope-size", "writers.size"},
	} {
		if flags.Changed(f[0]) {
			set = append(set, f[1]+"="+flags.Lookup(f[0]).Value.(unitFlag).value.String())
		}
	}
	if flags.Changed("devices") {
		set = append(set, fmt.Sprint("population.devices=", fleet.Devices))
	}
	s, err := scenarios.LoadFleet(args[0], set...)
	warnOfSize(s)
	if err == nil && flags.Changed("group-size") {
		fleet.Devices = int(s.Population.Devices)
		_, err = fleet.Scenario()
	}
	return s, err
}
