package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"wealdsim/scenarios"
	"wealdsim/sim"
	"wealdsim/sim/capacity"
)

func sizeCommand() *cobra.Command {
	var from string
	fleet := capacity.Fleet{
		GroupSize: 25, BeatEvery: scenarios.Duration(20 * time.Second), Writers: scenarios.Writers{Share: 0.2, Rate: 0.1, Size: 512},
		Stalled: 0.01, Headroom: 0.3,
	}
	cmd := &cobra.Command{
		Use:   "size",
		Short: "Size a machine and its settings for a fleet",
		Long:  "Size a machine and its settings for a fleet, from the costs that a capacity search fitted.",
		Example: `  wealdsim size --from results/runs/one-core --devices 3000 --group-size 12
  wealdsim size --from wealdrelay-0.1.27 --devices 20,000 --write-rate 2/min`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			c, err := sim.OpenCalibration(from)
			if err != nil {
				return usage(err)
			}
			sheet, err := capacity.Size(c, fleet)
			if err == nil {
				sheet.Write(os.Stdout)
			}
			return usage(err)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&from, "from", "", "the `DIR` of a capacity search, or wealdrelay-0.1.27 for the one that is built in")
	flags.Var(unit((*scenarios.Count)(&fleet.Devices)), "devices", "devices connected at once, as `N`")
	flags.Var(unit((*scenarios.Count)(&fleet.GroupSize)), "group-size", "devices in a group, as `N`")
	flags.Var(unit(&fleet.BeatEvery), "beat-every", "the `time` between a device's beats")
	flags.Var(unit(&fleet.Writers.Share), "writers", "the `SHARE` of devices that write")
	flags.Var(unit(&fleet.Writers.Rate), "write-rate", "the `RATE` of envelopes from each writer")
	flags.Var(unit(&fleet.Writers.Size), "envelope-size", "the `SIZE` of an envelope")
	flags.Var(unit(&fleet.Stalled), "stalled", "the `SHARE` of readers that have stalled at once, in a bad moment")
	flags.Var(unit(&fleet.Headroom), "headroom", "the `SHARE` of the machine to leave free")
	_ = cmd.MarkFlagRequired("from")
	_ = cmd.MarkFlagRequired("devices")
	return cmd
}
