package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"wealdsim/internal/display"
	"wealdsim/internal/terminal"
	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim"
)

const dashboardFlag = "dashboard"

func addDashboard(cmd *cobra.Command) {
	cmd.Flags().Int(dashboardFlag, 0, "serve a live page, which turns into the report, on this `PORT` of loopback; 0 picks a free one")
}

// showRuns has the runs that opts makes shown on the bar, and on a dashboard if one was asked for. done takes how the command ends.
func showRuns(cmd *cobra.Command, opts *sim.Options, bar *terminal.Progress) (done func(error), err error) {
	opts.Progress, opts.Dashboard = showProgress(bar), new(sim.Dashboard)
	if !cmd.Flags().Changed(dashboardFlag) {
		return func(error) {}, nil
	}
	port, _ := cmd.Flags().GetInt(dashboardFlag) // the flag is an int
	opts.Dashboard, err = sim.OpenDashboard(port)
	if err != nil {
		return nil, usage(err)
	}
	terminal.Lines(os.Stderr, "Dashboard: "+opts.Dashboard.URL)
	return func(ending error) {
		verdict, report := results.Pass, ""
		e, _ := errors.AsType[exit](ending)
		if e.code == exitFailed {
			verdict = results.Fail
		} else if ending != nil {
			verdict = results.Inconclusive
		}
		if e.code != exitUsage && opts.Out != "" { // the folder may then be somebody else's
			report, _ = filepath.Abs(reportIn(opts.Out))
		}
		opts.Dashboard.End(verdict, e.cause, report)
	}, nil
}

func reportIn(dir string) string { return filepath.Join(dir, "report.html") }

const verboseFlag = "verbose"

// verbose says that announce is to print all of an answer.
var verbose bool

// announcing gives --verbose to a command that prints its answer with announce.
func announcing(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&verbose, verboseFlag, false, "print every check and figure, and not only the verdict, its margin, what failed and what to do")
	return cmd
}

// announce prints an answer, and then where its report is. drawn is the error of writing that.
// An answer that has no report is printed whole, since the terminal is then all that is left of it.
func announce(a display.Answer, dir string, drawn error) error {
	if brief, cut := a.Brief(); cut && !verbose && drawn == nil && dir != "" {
		terminal.Answer(stdout, brief)
		terminal.Lines(stdout, "The report has the rest, and --verbose prints it.")
	} else {
		terminal.Answer(stdout, a)
	}
	if drawn == nil && dir != "" {
		terminal.Lines(stdout, "Report: "+reportIn(dir))
	}
	return drawn
}

func showProgress(bar *terminal.Progress) func(sim.Progress) {
	units := map[sim.Stage]string{sim.Connecting: "devices", sim.Loading: "s", sim.Seeding: "frames", sim.Exploring: "seeds"}
	return func(p sim.Progress) {
		bar.Show(terminal.Status{
			Stage: string(p.Stage), Done: p.Done, Of: p.Of, Unit: units[p.Stage], Part: p.Health.Part, Health: health(p), Failed: p.Health.Failed,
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
