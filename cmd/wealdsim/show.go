package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"wealdsim/internal/terminal"
	"wealdsim/internal/words"
	"wealdsim/sim"
)

const dashboardFlag = "dashboard"

func addDashboard(cmd *cobra.Command) {
	cmd.Flags().Int(dashboardFlag, 0, "serve a live page of the run on this `PORT` of loopback; 0 picks a free one")
}

// showRuns has the runs that opts makes shown on the bar, and on a dashboard if one was asked for, until done is called.
func showRuns(cmd *cobra.Command, opts *sim.Options, bar *terminal.Progress) (done func(), err error) {
	opts.Progress = showProgress(bar)
	if !cmd.Flags().Changed(dashboardFlag) {
		return func() {}, nil
	}
	port, _ := cmd.Flags().GetInt(dashboardFlag) // the flag is an int
	opts.Dashboard, err = sim.OpenDashboard(port)
	if err != nil {
		return nil, usage(err)
	}
	terminal.Lines(os.Stderr, "Dashboard: "+opts.Dashboard.URL)
	return opts.Dashboard.Close, nil
}

func showProgress(bar *terminal.Progress) func(sim.Progress) {
	units := map[sim.Stage]string{sim.Connecting: "devices", sim.Loading: "s", sim.Seeding: "frames", sim.Exploring: "seeds"}
	return func(p sim.Progress) {
		bar.Show(terminal.Status{
			Stage: string(p.Stage), Done: p.Done, Of: p.Of, Unit: units[p.Stage], Health: health(p), Failed: p.Health.Failed,
		})
	}
}

func health(p sim.Progress) string {
	h := p.Health
	switch {
	case p.Stage == sim.Connecting && h.Refused > 0:
		return words.Count(h.Refused) + " refused"
	case (p.Stage != sim.Loading && p.Stage != sim.Draining) || h.Devices == 0:
		return ""
	}
	acks := "no acks"
	if h.AckP99 > 0 {
		acks = "ack p99 " + words.Duration(h.AckP99)
	} else if h.Waiting > 0 {
		acks += " for " + words.Count(h.Waiting) + " waiting"
	}
	return fmt.Sprintf("%s of %s online, %s, %s refused", words.Count(h.Online), words.Count(h.Devices), acks, words.Count(h.Refused))
}
